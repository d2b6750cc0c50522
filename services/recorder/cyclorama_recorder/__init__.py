"""Records the lab, and replays, shows, reviews and exports what was recorded."""
