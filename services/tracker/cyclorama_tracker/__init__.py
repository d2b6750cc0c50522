"""Sensor drivers, and the service that reads devices plugged into another machine."""
