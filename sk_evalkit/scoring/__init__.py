"""Scorers, and the only code that inspects estimators."""
