"""The entry point."""

import gc
import os
import sys

import click

from penchant.domain.errors import PenchantError
from penchant_cli import (
    admin,
    backup,
    demo,
    evaluating,
    exporting,
    generating,
    importing,
    predicting,
    serving,
    training,
)

COMMANDS = (
    demo.demo,
    generating.generate,
    importing.import_,
    exporting.export,
    training.train,
    predicting.predict,
    evaluating.evaluate,
    evaluating.tune,
    serving.serve,
    serving.trainer,
    admin.models,
    admin.keys,
    admin.scale,
    backup.backup,
    backup.restore,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100})
@click.version_option(package_name="penchant")
def penchant() -> None:
    """Ratings in; predicted ratings and top-N lists out.

    Try `penchant demo`, or start from your own file with `import`, `train` and `serve`.
    """


for command in COMMANDS:
    penchant.add_command(command)


def main() -> None:
    # Penchant runs its own threads. Those of BLAS would only spin beside them, and they slow NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing libraries makes many objects that live to the end. Collecting among them is wasted, also at exit.
    gc.set_threshold(100_000)
    # Dask's client logs a traceback for each broken connection, which Penchant reports in its own words.
    quiet = dict.fromkeys(["distributed", "distributed.client", "tornado.application"], "critical")
    os.environ.setdefault("DASK_LOGGING", repr(quiet))
    try:
        penchant(prog_name="penchant")
    except (PenchantError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError as error:
        sys.exit(f"Error: out of memory. {error}")
    finally:
        gc.freeze()
