"""The effects service: lights, actuators and show control."""
