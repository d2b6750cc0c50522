# Read trackers and send DMX on the host's own network: any port, multicast, true sender addresses, and no NAT in between.
x-host: &host
  network_mode: host
  environment:
    CYCLORAMA_BROKER: nats://127.0.0.1:${CYCLORAMA_BROKER_PORT:-4222}

services:
  participant:
    <<: *host
    ports: !reset []
  tracker: *host
  effects: *host
  video: *host
