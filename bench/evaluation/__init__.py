"""What is measured on a fitted model: scores, speed, and behaviour under faults."""
