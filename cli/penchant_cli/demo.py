"""`penchant demo`."""

import os
from typing import TYPE_CHECKING

import click

from penchant_cli.model_options import watched_run
from penchant_cli.output import note
from penchant_cli.serving import check_address, port_option, run_server
from penchant_cli.training import print_version

if TYPE_CHECKING:
    from penchant.settings import Keys, Settings

HOST = "127.0.0.1"
USERS, ITEMS, RATINGS = 1_500, 600, 60_000


@click.command()
@port_option
def demo(port: int) -> None:
    """Train and serve a synthetic catalogue, in a temporary home that is deleted afterwards."""
    from tempfile import TemporaryDirectory
    from threading import Thread

    from penchant.settings import Settings
    from penchant_cli.processes import exit_on_sigterm

    check_address(HOST, port)
    exit_on_sigterm()
    with TemporaryDirectory(prefix="penchant-demo-") as home:
        for name in set(Settings.model_fields) - {"threads"}:  # never the user's own store or keys
            os.environ.pop(f"PENCHANT_{name.upper()}", None)
        os.environ["PENCHANT_HOME"] = home
        settings = Settings.from_environment()
        _import_and_train(settings)
        note("Starting the server and warming its kernels.")
        Thread(target=_invite, args=(port, settings.keys()), daemon=True).start()
        run_server(HOST, port, workers=1, with_trainer=True, log_level="warning")


def _import_and_train(settings: "Settings") -> None:
    note(f"Making a synthetic catalogue: {USERS:,} made-up users rate {ITEMS:,} made-up films.")

    from penchant.artifacts import open_artifacts
    from penchant.domain.scale import DEFAULT_SCALE
    from penchant.store import Store
    from penchant_trainer import pipeline
    from penchant_trainer.recipe import load_recipe
    from penchant_trainer.synthetic import plant

    planted = plant(USERS, ITEMS, RATINGS)
    with Store.open(settings) as store, watched_run(seed=0) as run:
        store.imports.ratings(planted.ratings, DEFAULT_SCALE)
        store.imports.items(planted.items)
        store.imports.users(planted.users)
        version = pipeline.train(store, open_artifacts(settings), load_recipe("default"), run)
    print_version(version)
    click.echo(f"The ratings are synthetic, and their noise allows no RMSE below about {planted.best_rmse():.2f}.")


def _invite(port: int, keys: "Keys") -> None:
    """Print what to try, once it will work."""
    import time

    while not _is_ready(port):
        time.sleep(0.1)
    url = f"http://{HOST}:{port}"
    curl, admin_curl = (f"curl -s -H 'Authorization: Bearer {key}'" for key in keys)
    rating = '{"user": "me", "item": "2", "rating": 5}'
    click.echo(f"""
The demo is serving. Open the console at {url}/#key={keys.admin}
or try these in another terminal:

{curl} '{url}/v1/predictions?user=1&item=2'
{curl} '{url}/v1/recommendations?user=1&n=3'
{curl} {url}/v1/ratings -H 'Content-Type: application/json' -d '{rating}'
{curl} '{url}/v1/recommendations?user=me&n=3&explain=true'
{admin_curl} -X POST {url}/v1/admin/retrain

Ctrl-C stops it.""")


def _is_ready(port: int) -> bool:
    from contextlib import closing
    from http.client import HTTPConnection

    with closing(HTTPConnection(HOST, port)) as connection:
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except OSError:
            return False
