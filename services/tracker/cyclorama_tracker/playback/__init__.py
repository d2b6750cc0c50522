"""Motion files and recordings that play as devices."""
