"""DMX on the wire. It needs little to import, since the dead man runs it in a process of its own."""
