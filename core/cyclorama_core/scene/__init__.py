"""The scene as every process holds it."""
