"""Getting jobs done: tasks, the workers that take them, and what happens when one fails."""
