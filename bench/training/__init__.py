"""From training rows to fitted models. Nothing here ever receives a test row's position or label."""
