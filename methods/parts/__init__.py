"""Building blocks that methods share. All of them work in a stack of models and with missing views."""
