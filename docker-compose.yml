# Postgres, the relay, and Caddy for HTTPS. See docs/operate/install.md.
name: council-relay

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-many-connections: &many-connections
  nofile: { soft: 65536, hard: 65536 }

services:
  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: relay
      POSTGRES_DB: relay
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
    # The detail of a Postgres error may quote a row, and so a message.
    command: ["postgres", "-c", "log_error_verbosity=terse"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    shm_size: 256mb
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on the socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "relay"]
      interval: 5s
      start_period: 1m

  relay:
    <<: *service
    build: .
    command: ["relay", "serve", "--host", "0.0.0.0", "--port", "8787", "--workers", "${RELAY_WORKERS:-2}"]
    environment:
      RELAY_URL: https://${RELAY_DOMAIN:?set it in .env to the public name of the relay}
      RELAY_DATABASE_URL: postgres://relay@postgres/relay
      # Outside the URL, the password needs no percent-encoding.
      PGPASSWORD: *password
      RELAY_TRUSTED_PROXIES: &caddy-address 172.30.87.2
      RELAY_ADMIN_TOKEN: ${RELAY_ADMIN_TOKEN:-}
      RELAY_METRICS_TOKEN: ${RELAY_METRICS_TOKEN:-}
      RELAY_RATE_LIMIT: ${RELAY_RATE_LIMIT:-}
      RELAY_MAX_ATTACHMENT_BYTES: ${RELAY_MAX_ATTACHMENT_BYTES:-}
      RELAY_UPLOAD_ALLOWANCE_BYTES: ${RELAY_UPLOAD_ALLOWANCE_BYTES:-}
      RELAY_LOG_LEVEL: ${RELAY_LOG_LEVEL:-}
      RELAY_WEBHOOKS: ${RELAY_WEBHOOKS:-}
      RELAY_WEBHOOK_ALLOW: ${RELAY_WEBHOOK_ALLOW:-}
      RELAY_DATABASE_CONNECTIONS: ${RELAY_DATABASE_CONNECTIONS:-}
    volumes: ["relay:/data"]
    networks: [database, proxy]
    depends_on:
      postgres: { condition: service_healthy }
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    ulimits: *many-connections
    stop_grace_period: 30s

  caddy:
    <<: *service
    image: caddy:2
    environment:
      RELAY_DOMAIN: ${RELAY_DOMAIN:-}
      RELAY_UPSTREAM: relay:8787
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    networks:
      proxy:
        ipv4_address: *caddy-address
        # Commands in the relay's container reach RELAY_URL without leaving this host.
        aliases: ["${RELAY_DOMAIN:-}"]
    depends_on: [relay]
    ulimits: *many-connections

networks:
  database:
    internal: true
  proxy:
    ipam:
      config:
        # Docker hands out addresses from ip_range only, so no other container can get Caddy's.
        - subnet: 172.30.87.0/24
          ip_range: 172.30.87.128/25
          gateway: 172.30.87.1

volumes:
  postgres:
  relay:
  caddy:
