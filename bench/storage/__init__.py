"""The results folder: the record of every job, and what is made from it."""
