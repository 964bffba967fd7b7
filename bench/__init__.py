"""A fair, fast benchmark harness for multi-view classification."""
