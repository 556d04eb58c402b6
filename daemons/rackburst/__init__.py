"""Lend an on-premise Hadoop cluster cloud nodes for an iterative MapReduce job."""

__version__ = "0.3.1"
