"""`penchant predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from penchant_cli.file_options import input_file, out_option, reading_options, report_written
from penchant_cli.output import json_option, note

if TYPE_CHECKING:
    from penchant.files.options import ReadOptions


@click.command()
@click.argument("pairs", type=input_file)
@out_option
@reading_options
@json_option
def predict(pairs: Path, out: Path, reading: "ReadOptions", as_json: bool) -> None:
    """Predict the rating of each user and item in a file, as the API would.

    The output is user,item,rating in the order of PAIRS, or Id,Prediction if the pairs are written as r44_c1.
    """
    from penchant.files.events import read_pairs
    from penchant.files.writing import write_predictions
    from penchant.service.service import Service
    from penchant.settings import Settings

    with Service(Settings.from_environment()) as service:
        trained = service.model.live().catalogue.recommender
        file = read_pairs(pairs, reading)
        for remark in file.summary.remarks():
            note(remark)
        # Columns in the wrong order, or ids that lost their leading zeros, would otherwise go unnoticed.
        table = file.table
        for side, ids, known in (
            ("users", table.user_ids, trained.user_ids),
            ("items", table.item_ids, trained.item_ids),
        ):
            if unknown := int((known.find_all(ids) < 0).sum()):
                note(f"The model was trained without {unknown:,} of these {len(ids):,} {side}.")
        write_predictions(out, file, service.predict(table))
    report_written(len(table.events), "predictions", out, as_json)
