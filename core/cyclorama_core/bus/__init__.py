"""Typed conversations over NATS."""
