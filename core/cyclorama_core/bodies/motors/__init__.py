"""Motors that change part of a figure: its arms, its fingers and its posture."""
