"""Datasets in .mat, .npz and .npy files, recognised by their structure."""
