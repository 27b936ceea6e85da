"""What job.py runs on. Only the driver imports it, since every step is a Spark expression."""
