"""Behaviours: motors, which depend only on time, and those that respond to people and surroundings."""
