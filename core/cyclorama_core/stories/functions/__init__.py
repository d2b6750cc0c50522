"""The functions that stories can call. Importing `vocabulary` offers them all."""
