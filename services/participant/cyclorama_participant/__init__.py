"""The loop from sensors to screens: the flow, the hierarchy, the eyes and the frame master."""
