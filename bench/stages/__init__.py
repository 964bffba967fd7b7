"""What workers do with jobs. Training comes first; the other stages evaluate a stored fit, now or later."""
