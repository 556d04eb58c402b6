"""rackburst's own settings."""
