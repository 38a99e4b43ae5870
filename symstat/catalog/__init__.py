"""Named models: declarations, and no answers."""
