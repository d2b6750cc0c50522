# Give the services that read devices, and the one that works an Enttec, a serial port: SERIAL_PORT=/dev/ttyUSB0
x-serial: &serial
  devices:
    - ${SERIAL_PORT:-/dev/ttyUSB0}:${SERIAL_PORT:-/dev/ttyUSB0}
  group_add:
    - "${SERIAL_GID:-20}"  # dialout, on Debian and Ubuntu

services:
  participant: *serial
  tracker: *serial
  effects: *serial
