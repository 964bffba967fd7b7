import os

# Set before torch loads, and inherited by every process that a test starts.
os.environ["VIEWBENCH_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)
