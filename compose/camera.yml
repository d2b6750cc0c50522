# Give the video service a camera: CAMERA=/dev/video0
services:
  video:
    devices:
      - ${CAMERA:-/dev/video0}:${CAMERA:-/dev/video0}
    group_add:
      - "${VIDEO_GID:-44}"  # video, on Debian and Ubuntu
