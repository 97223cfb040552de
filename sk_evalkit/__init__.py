"""Evaluation metrics for scikit-learn, as functions, scorers and displays."""
