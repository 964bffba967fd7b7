"""Getting jobs done: the stages of a job, the workers, and what happens when one fails."""
