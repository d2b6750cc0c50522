"""REST and the console, in a process of their own so that no client can delay a frame."""
