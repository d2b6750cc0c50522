"""Pose maths, written once and run both as plain Python and inside numba kernels."""
