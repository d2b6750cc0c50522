# Draw on AMD or Intel GPUs: RENDER_GID=$(stat -c %g /dev/dri/renderD128)
x-gpu: &gpu
  devices:
    - /dev/dri:/dev/dri
  group_add:
    - "${RENDER_GID:?set it to the group that owns /dev/dri/renderD128}"

services:
  participant: *gpu
  render: *gpu
  recorder: *gpu
