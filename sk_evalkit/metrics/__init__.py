"""The metrics, one file per family: declarations, formulas and docstrings."""
