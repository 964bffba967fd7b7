"""Methods that fuse evidence or another measure of belief, and so know their uncertainty."""
