"""`penchant serve` and `penchant trainer`."""

import os
from contextlib import ExitStack

import click

from penchant_cli.model_options import cluster_option
from penchant_cli.output import note

TRAINER_NICENESS = 19  # serving comes first
HUNG_SECONDS = 10  # after which a worker is replaced; uvicorn's 5 leaves a busy machine little time to start one

port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, help="The port to listen on.")


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@port_option
@click.option("--workers", type=click.IntRange(1, 256), default=1, help="API processes.")
@click.option("--no-trainer", is_flag=True, help="Leave retraining jobs to a separate `penchant trainer`.")
def serve(host: str, port: int, workers: int, no_trainer: bool) -> None:
    """Serve the API, with a trainer process beside it."""
    from penchant.settings import Settings
    from penchant.store import Store

    # What can be refused is refused here, in one line, and not by each process in its log.
    check_address(host, port)
    settings = Settings.from_environment()
    Store.open(settings).close()
    settings.keys()
    if settings.artifact_url():
        from penchant.artifacts import open_artifacts  # slow to import

        open_artifacts(settings)
    note(f"Serving on http://{host}:{port}. `penchant keys` prints the keys.")
    run_server(host, port, workers, with_trainer=not no_trainer)


@click.command()
@cluster_option
def trainer(cluster: str | None) -> None:
    """Run queued retraining jobs, and retrain on the schedule."""
    from logging.config import dictConfig

    from penchant_cli.processes import SUPERVISOR, end_with_supervisor, exit_at_once_when_told

    os.nice(TRAINER_NICENESS)  # before any thread starts, as each has a priority of its own
    when_told = exit_at_once_when_told()
    end_with_supervisor()

    from penchant import logs
    from penchant.settings import Settings
    from penchant.store import Store
    from penchant_trainer.run import Run
    from penchant_trainer.worker import Worker, trainer_name

    dictConfig(logs.CONFIG)
    settings = Settings.from_environment().with_cluster(cluster)
    if SUPERVISOR not in os.environ:  # `serve` would only restart it, so there the cause goes to each job
        with Run().on_cluster(settings.cluster):
            pass  # a wrong address shows now
    with Store.open(settings) as store, trainer_name(settings.make_home()) as name:
        worker = Worker(store, settings, name)
        when_told.callback(store.close)
        when_told.callback(worker.hand_back)
        worker.run_forever()


def check_address(host: str, port: int) -> None:
    import socket

    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise click.ClickException(f"cannot listen on {host}:{port}: {error.strerror}") from None


def run_server(host: str, port: int, workers: int, *, with_trainer: bool, log_level: str | None = None) -> None:
    from tempfile import TemporaryDirectory

    import uvicorn

    from penchant import logs
    from penchant_cli import processes

    processes.exit_on_sigterm()
    os.environ[processes.SUPERVISOR] = str(os.getpid())
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="penchant-metrics-"))
        if with_trainer:
            stack.enter_context(processes.trainer_beside())
        uvicorn.run(
            f"{processes.__name__}:api_worker",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=logs.CONFIG,
            log_level=log_level,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            http="penchant.api.protocol:Protocol",
            ws="none",
            timeout_graceful_shutdown=processes.GRACE_SECONDS,
            timeout_worker_healthcheck=HUNG_SECONDS,
        )
