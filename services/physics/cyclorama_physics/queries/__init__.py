"""Answers questions about the scene: what rays pass through, and how to walk somewhere."""
