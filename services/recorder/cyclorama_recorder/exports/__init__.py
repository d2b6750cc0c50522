"""Turns recordings into files for other programs. `kinds` says what there is, and how to add a kind."""
