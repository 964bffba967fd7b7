"""Each figure of the report. Only `viewbench report` imports these, since matplotlib is slow to load."""
