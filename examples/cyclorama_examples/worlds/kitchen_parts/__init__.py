"""The kitchen's room, its things, the rules of the task and a simulated subject."""
