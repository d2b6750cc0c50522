"""The video service: reads the cameras and streams of one machine."""
