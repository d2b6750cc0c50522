"""REST and the status page, in a process of their own so that no client can delay a frame."""
