"""Rigid and jointed bodies. MuJoCo solves their dynamics, with the contacts that these kernels find."""
