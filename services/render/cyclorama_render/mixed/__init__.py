"""Mixed reality: keys, faces, overlays, and screens that see through a camera."""
