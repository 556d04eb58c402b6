"""A real two-site Hadoop on one machine."""
