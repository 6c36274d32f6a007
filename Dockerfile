FROM python:3.13.15-slim-trixie AS base

FROM base AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/penchant \
    && /opt/penchant/bin/pip install --no-cache-dir --only-binary :all: --constraint requirements.txt ".[cluster,s3]"

FROM base
COPY --from=build /opt/penchant /opt/penchant
RUN install -d -m 700 -o 10001 /var/lib/penchant /var/cache/penchant
USER 10001:10001
WORKDIR /var/lib/penchant
# Compiled kernels belong to a release, so they stay out of the volume.
ENV PATH=/opt/penchant/bin:$PATH \
    PENCHANT_HOME=/var/lib/penchant \
    NUMBA_CACHE_DIR=/var/cache/penchant
# These fit the CPU model that builds the image. On another, a worker compiles its own before it serves a model.
RUN python -m penchant_cli.precompile

VOLUME /var/lib/penchant
EXPOSE 8000
# Alive, and not ready: a new store has no model yet, and must take writes to get one.
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["penchant"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
