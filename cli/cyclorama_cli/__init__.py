"""The `cyclorama` command, and the launcher that runs a whole lab on one machine."""
