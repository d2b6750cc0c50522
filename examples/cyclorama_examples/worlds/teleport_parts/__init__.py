"""The room of the teleport world, its slides, and the video of its remote people."""
