"""Methods that weight the views' logits."""
