"""Fixed rules over classifiers that were trained one per view."""
