"""The heavy work. Each metric is a short formula over one of these statistics."""
