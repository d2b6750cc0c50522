"""The built-in worlds and sites, written on the public API alone."""
