# docker compose --file config/compose.yaml up --detach --build
# /srv/watchdog holds watchdog.yaml and .env, and belongs to uid 1000. See docs/deployment.md.
name: voice-watchdog

services:
  watchdog:
    build:
      context: ..
      args:
        EXTRAS: ${WATCHDOG_EXTRAS:-}  # postgres, speech, or both with a comma
    restart: unless-stopped
    stop_grace_period: 1m  # for the work in hand
    ports:
      - 127.0.0.1:8080:8080  # for a proxy with TLS on this machine
    volumes:
      - type: bind
        source: ${WATCHDOG_DATA:-/srv/watchdog}
        target: /data
        bind: {create_host_path: false}  # it would belong to root, and hold no config
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: {driver: local}  # which rotates
