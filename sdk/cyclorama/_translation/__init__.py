"""Turns agent classes into a story's program. Their methods are read, and never run."""
