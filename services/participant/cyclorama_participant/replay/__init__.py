"""The replay in the room: what the screens show in place of the live world, and from where."""
