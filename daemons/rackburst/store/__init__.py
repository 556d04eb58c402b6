"""Versioned Parquet records."""
