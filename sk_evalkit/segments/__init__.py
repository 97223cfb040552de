"""Metrics by segment: the table, and the search for weak segments."""
