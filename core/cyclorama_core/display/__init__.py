"""Renderer drivers and the screens that they draw."""
