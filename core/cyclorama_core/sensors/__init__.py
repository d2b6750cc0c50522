"""Sensor drivers and the database that they fill."""
