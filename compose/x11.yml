# Open windows on the host's X display. Let the containers' user in first: xhost +si:localuser:#10001
x-display: &display
  environment:
    DISPLAY: ${DISPLAY:-:0}
  ipc: host  # Mesa hands pictures to the X server in shared memory
  volumes:
    - /tmp/.X11-unix:/tmp/.X11-unix:ro

services:
  participant: *display
  render: *display
