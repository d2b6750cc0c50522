"""Postures that authors describe."""
