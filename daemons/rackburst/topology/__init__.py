"""Which rack and site a host is in."""
