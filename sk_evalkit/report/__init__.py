"""Reports, assembled from the metrics, intervals and displays of the rest of the package."""
