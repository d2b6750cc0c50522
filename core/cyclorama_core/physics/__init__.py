"""What physics needs of the scene, and what can be checked without a solver."""
