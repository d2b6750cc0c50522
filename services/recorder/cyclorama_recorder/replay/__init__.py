"""Replay: the transport, and what tells the bus of it."""
