"""The operator's commands. They use only the REST API, so they work from any machine."""
