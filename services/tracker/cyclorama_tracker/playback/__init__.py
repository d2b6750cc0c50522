"""Motion files that play as devices."""
