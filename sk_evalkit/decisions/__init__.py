"""From scores to decisions: whom to select, where to cut, and what it yields."""
