"""Where a dataset's blocks are."""
