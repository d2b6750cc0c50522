"""The set of the courtyard, a camera that films it, and what only the story has."""
