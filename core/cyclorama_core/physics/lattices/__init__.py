"""Soft bodies as masses, springs and skins."""
