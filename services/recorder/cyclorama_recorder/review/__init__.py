"""After-action review: what people did in a recording, and the report that shows it."""
