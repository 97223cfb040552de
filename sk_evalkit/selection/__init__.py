"""Splitters and rules that choose among candidates."""
