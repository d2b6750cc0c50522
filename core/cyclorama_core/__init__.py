"""What several services need. Each subpackage is named for its subject."""
