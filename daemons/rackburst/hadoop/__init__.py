"""The only code that speaks to Hadoop."""
