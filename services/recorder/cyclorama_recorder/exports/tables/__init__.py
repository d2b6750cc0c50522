"""A recording as tables, in CSV or Parquet. Each is made a block at a time, so that memory stays flat."""
