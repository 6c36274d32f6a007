# The API, a trainer and PostgreSQL. See docs/operations.md.
#
#     echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
#     docker compose up --build --detach

x-penchant: &penchant
  build: .
  environment:
    PENCHANT_DATABASE_URL: postgresql://penchant@db:5432/penchant
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    # Empty means the default. Keys are then generated, and kept in the volume.
    PENCHANT_API_KEY: ${PENCHANT_API_KEY:-}
    PENCHANT_ADMIN_KEY: ${PENCHANT_ADMIN_KEY:-}
    PENCHANT_THREADS: ${PENCHANT_THREADS:-}
    PENCHANT_RETRAIN_EVERY: ${PENCHANT_RETRAIN_EVERY:-}
    PENCHANT_RETRAIN_AFTER: ${PENCHANT_RETRAIN_AFTER:-}
  volumes:
    - home:/var/lib/penchant
  depends_on:
    db:
      condition: service_healthy
  restart: unless-stopped
  init: true
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  api:
    <<: *penchant
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "${API_WORKERS:-1}", --no-trainer]
    ports:
      - 127.0.0.1:8000:8000

  trainer:
    <<: *penchant
    command: [trainer]
    cpu_shares: 32 # serving comes first, and a process's niceness counts only within its own container
    healthcheck:
      disable: true # the image's asks the API

  db:
    image: postgres:15.18-trixie
    environment:
      POSTGRES_USER: penchant
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the server that sets up a new database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, penchant]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  database:
