"""From what the user asks for to the jobs that answer it."""
