"""The physics service: soft bodies, rigid bodies, rays and paths."""
