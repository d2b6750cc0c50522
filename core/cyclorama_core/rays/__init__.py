"""Ray casts and touch tests against the real triangles of the scene."""
