# Runs Wakeful's four services with Postgres and NATS. See docs/deployment.md for how to start it.
name: wakeful

x-environment: &environment
  WAKEFUL_DATABASE_URL: postgresql://wakeful:${WAKEFUL_POSTGRES_PASSWORD:?}@postgres:5432/wakeful
  WAKEFUL_NATS_URL: nats://wakeful:${WAKEFUL_NATS_PASSWORD:?}@nats:4222
  # This is the api's token. Every service also accepts it for /metrics.
  WAKEFUL_TOKEN: ${WAKEFUL_TOKEN:?set it to a long string of letters and digits}

x-service: &service
  build: .
  # An init process reaps the orphaned processes that coders and tests leave behind.
  init: true
  restart: unless-stopped
  logging:
    driver: local
  # An engine needs this time to save the rounds that are under way.
  stop_grace_period: 30s
  environment: *environment
  depends_on:
    migrate:
      condition: service_completed_successfully
    nats:
      condition: service_healthy
  healthcheck:
    test:
      - CMD
      - python
      # This keeps Python from importing from the working directory, which a coder can write to.
      - -I
      - -c
      - from urllib.request import urlopen; urlopen("http://127.0.0.1:8321/readyz", timeout=3)
    interval: 5s
    timeout: 5s
    start_period: 30s

x-worker: &worker
  <<: *service
  build:
    context: .
    args:
      PACKAGES: ${WAKEFUL_IMAGE_PACKAGES:-}
      CODERS: ${WAKEFUL_IMAGE_CODERS:-}
  # The init process, the health checks and `exec` all get the variables below. They run as root so
  # that coders and tests cannot read them. The service itself changes to WAKEFUL_USER at once.
  user: root
  cap_drop: [ALL]
  # The init process needs KILL to pass a signal on to another user's process.
  cap_add: [KILL, SETGID, SETUID]
  security_opt: ["no-new-privileges:true"]
  environment:
    <<: *environment
    WAKEFUL_USER: wakeful
    # Each of these takes its value from .env or the shell, and stays unset if neither has one.
    WAKEFUL_FORGE_TOKEN:
    WAKEFUL_FORGE_POLL_SECONDS:
    WAKEFUL_LINEAR_TOKEN:
    WAKEFUL_JIRA_URL:
    WAKEFUL_JIRA_EMAIL:
    WAKEFUL_JIRA_TOKEN:
    WAKEFUL_MAX_ROUNDS:
    WAKEFUL_MAX_REVIEWS:
    ANTHROPIC_API_KEY:
    CLAUDE_CODE_OAUTH_TOKEN:
    OPENAI_API_KEY:
    GEMINI_API_KEY:
    OPENROUTER_API_KEY:
  volumes:
    - workspace:/var/lib/wakeful

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    environment:
      POSTGRES_USER: wakeful
      POSTGRES_PASSWORD: ${WAKEFUL_POSTGRES_PASSWORD:?set it to a long string of letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Check over TCP, because the image's first start runs a temporary server on a Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wakeful]
      interval: 2s
      start_period: 60s

  nats:
    image: nats:2.11-alpine
    command: [nats-server, --config, /etc/nats/wakeful.conf]
    restart: unless-stopped
    configs:
      - source: nats
        target: /etc/nats/wakeful.conf
    volumes:
      - nats:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      start_period: 30s

  migrate:
    build: .
    command: [migrate]
    environment: *environment
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *service
    command: [serve, api]
    environment:
      <<: *environment
      WAKEFUL_PUBLIC_HOSTS:
    ports:
      - 127.0.0.1:${WAKEFUL_PORT:-8321}:8321

  drain:
    <<: *service
    command: [serve, drain]

  engine:
    <<: *worker
    command: [serve, engine]
    deploy:
      replicas: 2

  gates:
    <<: *worker
    command: [serve, gates]

configs:
  nats:
    content: |
      http: "127.0.0.1:8222"
      jetstream { store_dir: "/data" }
      authorization {
        user: "wakeful"
        password: "${WAKEFUL_NATS_PASSWORD:?set it to a long string of letters and digits}"
      }

volumes:
  postgres:
  nats:
  workspace:
