"""Recordings: their files, and the state that frames add up to, whether they are live or replayed."""
