"""Video, from cameras, streams, files and scripts to the pictures that screens draw."""
