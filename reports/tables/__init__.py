"""Each table of the report, built once as data."""
