"""Models that a body can wear."""
