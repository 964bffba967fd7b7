"""Multi-view data: the catalogue, readers, splits, scaling and faults."""
