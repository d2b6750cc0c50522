# Draw on NVIDIA GPUs. The host needs the NVIDIA Container Toolkit.
x-gpu: &gpu
  environment:
    NVIDIA_DRIVER_CAPABILITIES: graphics,display,utility
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: all
            capabilities: [gpu]

services:
  participant: *gpu
  render: *gpu
  recorder: *gpu
