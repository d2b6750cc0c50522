"""Motion files: skeletons in BVH and HTR, markers in C3D and TRC, and motions stored as assets."""
