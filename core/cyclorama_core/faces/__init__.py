"""Expressions and speech, which follow from world time wherever a body is drawn."""
