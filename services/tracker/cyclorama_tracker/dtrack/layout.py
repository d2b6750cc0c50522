"""Which row each of a DTrack controller's sensors has."""

BODIES = 256
FLYSTICKS = 16
SENSOR_NAMES = [f"body{id}" for id in range(BODIES)] + [f"flystick{id}" for id in range(FLYSTICKS)]
