"""From past runs to a verdict."""
