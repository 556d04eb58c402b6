"""What a cluster needs before it can burst safely."""
