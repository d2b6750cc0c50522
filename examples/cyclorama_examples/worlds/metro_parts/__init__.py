"""The geometry of Metro, all of it generated."""
