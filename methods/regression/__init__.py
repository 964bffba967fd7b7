"""Linear regression on weighted views, fitted by alternating exact steps."""
