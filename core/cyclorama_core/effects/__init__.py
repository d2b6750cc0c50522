"""Lights and actuators as the scene holds them. The effects service turns that into DMX."""
