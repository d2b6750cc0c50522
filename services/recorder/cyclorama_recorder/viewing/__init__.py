"""Pictures and sound of the lab or a replay, from any viewpoint. Only `relay` runs in the recorder itself."""
