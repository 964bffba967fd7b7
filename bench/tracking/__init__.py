"""MLflow, as a copy of the store that can always be made again."""
