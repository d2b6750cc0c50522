"""The world service: the scene's authority and log, and the host of its script."""
