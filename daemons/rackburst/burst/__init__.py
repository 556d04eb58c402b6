"""Everything that changes the cluster, under a lease."""
