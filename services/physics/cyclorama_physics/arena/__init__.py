"""From the scene to the solvers, and back."""
