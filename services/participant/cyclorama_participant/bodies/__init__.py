"""The bodies of the scene, posed once a frame."""
