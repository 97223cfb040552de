"""Turn what users pass into checked arrays, labels and options."""
