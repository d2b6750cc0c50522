"""Autonomous actors: receptors, and sensor, skill and goal agents with a planner."""
