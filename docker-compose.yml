# Needs POSTGRES_PASSWORD and REDIS_PASSWORD, each from `openssl rand -hex 24`, and TZ. See docs/operations.md.
name: fundusight

x-fundusight: &fundusight
  build: { context: ., args: { EXTRAS: "${FUNDUSIGHT_EXTRAS:-}" } }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  volumes: ["data:/data"]
  env_file:
    - { path: fundusight.env, required: false }
  environment:
    # Cameras seldom say which zone their clock is in, and a container's own is UTC.
    TZ: ${TZ:?set the time zone of the cameras in .env, as in TZ=Europe/London}
    # A proxy on the host connects from the bridge's gateway. Its headers only set the scheme of addresses in replies.
    FORWARDED_ALLOW_IPS: "*"
    FUNDUSIGHT_DATABASE_URL: postgresql://fundusight:${POSTGRES_PASSWORD:?set it in .env}@postgres/fundusight
    FUNDUSIGHT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *fundusight
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *fundusight
    command: [serve, --host, 0.0.0.0, --workers, "0", --no-first-key]
    ports: ["${FUNDUSIGHT_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *fundusight
    command: [worker]
    healthcheck:
      test: [CMD, fundusight, health]
      interval: 60s
      timeout: 20s
      start_period: 60s

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: fundusight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # The error log would otherwise quote failed statements' rows.
    command: [postgres, -c, max_connections=300, -c, log_error_verbosity=terse]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fundusight]
      interval: 5s
      retries: 24

  redis:
    image: redis:7.2-bookworm
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
  redis:
