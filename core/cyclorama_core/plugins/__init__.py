"""Finding plug-ins, and calling their commands."""
