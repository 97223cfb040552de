"""Intervals for metrics, and tests between models."""
