"""Methods that fuse features and then classify once."""
