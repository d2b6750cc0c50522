"""The walking motor: a whole body from how it is carried, and from a head and hands if there are any."""
