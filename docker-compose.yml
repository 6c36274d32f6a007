# The API, a trainer and PostgreSQL. See docs/operations.md.
#
#     echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
#     docker compose up --build --detach
#
# To train on Dask workers (docs/scaling.md), add to .env:
#
#     COMPOSE_PROFILES=cluster
#     PENCHANT_CLUSTER=tcp://scheduler:8786

x-container: &container
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-penchant: &penchant
  <<: *container
  environment:
    PENCHANT_DATABASE_URL: postgresql://penchant@db:5432/penchant
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    # Empty means the default. Keys are then generated, and kept in the volume.
    PENCHANT_API_KEY: ${PENCHANT_API_KEY:-}
    PENCHANT_ADMIN_KEY: ${PENCHANT_ADMIN_KEY:-}
    PENCHANT_THREADS: ${PENCHANT_THREADS:-}
    PENCHANT_CLUSTER: ${PENCHANT_CLUSTER:-}
    PENCHANT_RETRAIN_EVERY: ${PENCHANT_RETRAIN_EVERY:-}
    PENCHANT_RETRAIN_AFTER: ${PENCHANT_RETRAIN_AFTER:-}
  volumes:
    - home:/var/lib/penchant
  depends_on:
    db:
      condition: service_healthy
  stop_grace_period: 20s

# Dask runs whatever code reaches it. So it has a network that only the trainer joins, and no password or volume.
x-dask: &dask
  <<: *container
  profiles: [cluster]
  entrypoint: [dask]
  networks: [cluster]
  cpu_shares: 32
  healthcheck:
    disable: true

services:
  api:
    <<: *penchant
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "${API_WORKERS:-1}", --no-trainer]
    ports:
      - 127.0.0.1:8000:8000

  trainer:
    <<: *penchant
    command: [trainer]
    networks: [default, cluster]
    cpu_shares: 32 # serving comes first, and a process's niceness counts only within its own container
    healthcheck:
      disable: true # the image's asks the API

  scheduler:
    <<: *dask
    command: [scheduler, --host, scheduler, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]

  worker:
    <<: *dask
    command:
      [worker, "tcp://scheduler:8786", --nthreads, "${WORKER_THREADS:-1}", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    scale: ${WORKERS:-2}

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

networks:
  cluster:
    internal: true

volumes:
  home:
  database:
