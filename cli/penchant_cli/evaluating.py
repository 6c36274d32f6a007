"""`penchant evaluate` and `penchant tune`. Neither needs a store."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from penchant_cli.data_options import DataFiles, data_options
from penchant_cli.file_options import input_file, output_file
from penchant_cli.model_options import ModelCommand, assignments, model_options, watched_run
from penchant_cli.output import json_option, note, print_json, print_table

if TYPE_CHECKING:
    from penchant.domain.dataset import Dataset
    from penchant.domain.events import Events
    from penchant.files.events import EventFile
    from penchant_trainer.evaluation import Evaluation
    from penchant_trainer.splits import SplitKind

folds_option = click.option("--folds", type=click.IntRange(1, 100), default=5, help="Folds of cross-validation.")
split_option = click.option(
    "--split", type=click.Choice(["random", "time"]), default="random", help="By time, each fold predicts the future."
)


@click.command(cls=ModelCommand)
@folds_option
@split_option
@click.option("--test", type=input_file, help="Learn from all of FILE, and predict this file.")
@click.option("--predictions", type=output_file, help="Write the predictions here, as `predict` would.")
@click.option("--ranking", is_flag=True, help="Also fit the ranker, and measure top-10 lists.")
@model_options
@data_options
@json_option
@click.pass_context
def evaluate(
    context: click.Context,
    files: DataFiles,
    folds: int,
    split: "SplitKind",
    test: Path | None,
    predictions: Path | None,
    ranking: bool,
    recipe: str | None,
    models: tuple[str, ...],
    parameters: dict[str, str],
    seed: int,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Measure a model or recipe on FILE, by cross-validation or on a test file."""
    from penchant.domain.dataset import renumber
    from penchant.files.writing import write_predictions
    from penchant_trainer import evaluation, splits
    from penchant_trainer.recipe import choose_recipes

    if test and ParameterSource.COMMANDLINE in map(context.get_parameter_source, ("folds", "split")):
        raise click.UsageError("give --test, or --folds and --split, but not both")
    if predictions and (len(models) > 1 or split == "time"):
        raise click.UsageError("--predictions takes one model, and a split that predicts every row (not by time)")
    recipes = choose_recipes(recipe, models, parameters)
    _check_folder(predictions)
    with watched_run(seed, cluster) as run:
        data, predicted = files.read()
        if test:
            predicted = files.read_ratings(test)
            rounds: Sequence[splits.Fold] = [(data, _test_ratings(predicted, data))]
        else:
            rounds = splits.Folds(data, folds, split, seed)
        if not predictions:
            del predicted  # it may be as large as the data
        results = evaluation.evaluate(recipes, rounds, run, ranking=ranking, predicting=bool(predictions))
    if predictions:
        pairs = renumber(predicted.table, data.user_ids, data.item_ids)
        write_predictions(predictions, predicted, results[0].predicted_for(pairs))
    _print(results, [result.recipe.name for result in results], as_json)


@click.command(cls=ModelCommand)
@click.option("--grid", metavar="K=V1,V2", multiple=True, required=True, callback=assignments, help="Values to try.")
@folds_option
@split_option
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the best as a recipe that `train` takes."
)
@model_options
@data_options
@json_option
def tune(
    files: DataFiles,
    grid: dict[str, str],
    folds: int,
    split: "SplitKind",
    out: Path | None,
    recipe: str | None,
    models: tuple[str, ...],
    parameters: dict[str, str],
    seed: int,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Cross-validate a model on FILE with every combination of the grid's values."""
    import tomli_w

    from penchant_trainer import evaluation, splits
    from penchant_trainer.recipe import choose_recipes
    from penchant_trainer.tuning import grid_recipes

    if len(models) != 1:
        raise click.UsageError("name the one model to tune with --model")
    member = choose_recipes(recipe, models, parameters)[0].members[0]
    recipes = grid_recipes(member, {key: [each.strip() for each in text.split(",")] for key, text in grid.items()})
    _check_folder(out)
    with watched_run(seed, cluster) as run:
        results = evaluation.evaluate(recipes, splits.Folds(files.read()[0], folds, split, seed), run)
    results.sort(key=lambda result: result.rmse)
    points = [result.recipe.members[0].chosen_parameters() for result in results]
    _print(results, [" ".join(f"{key}={point[key]}" for key in grid) for point in points], as_json)
    if out:
        out.write_text(tomli_w.dumps(results[0].recipe.document()), encoding="utf-8")
        note(f"Wrote the best. To use it: penchant train --recipe {out}")


def _test_ratings(file: "EventFile", data: "Dataset") -> "Events":
    from penchant.domain.dataset import renumber

    if not data.scale.holds(file.table.events.values).all():
        note(f"Some test ratings are off the scale of {data.scale}, to which predictions are clipped (see --scale).")
    return renumber(file.table, data.user_ids, data.item_ids)


def _check_folder(out: Path | None) -> None:
    """Refuse before the work, rather than lose it afterwards."""
    if out and not out.parent.is_dir():
        raise click.UsageError(f"cannot write {out}: there is no folder {out.parent}")


def _print(results: "Sequence[Evaluation]", labels: Sequence[str], as_json: bool) -> None:
    if as_json:
        best = min(results, key=lambda result: result.rmse)
        print_json(_document(best) | ({"results": list(map(_document, results))} if len(results) > 1 else {}))
        return
    labelled = list(zip(labels, results, strict=True))
    print_table(
        ["model", "RMSE", "deviation", "MAE", "fit seconds"],
        [(label, each.rmse, each.rmse_std, each.mae, each.fit_seconds) for label, each in labelled],
    )
    if rankings := [(label, each.ranking) for label, each in labelled if each.ranking]:
        rows = [*rankings, ("popularity", rankings[0][1].popularity)]
        click.echo()
        print_table(
            ["top 10 by", "nDCG", "recall", "coverage"],
            [(label, each.ndcg, each.recall, each.coverage) for label, each in rows],
        )


def _document(result: "Evaluation") -> dict[str, Any]:
    members = result.recipe.members
    return {
        "model": result.recipe.name,
        "parameters": members[0].model.model_dump(mode="json") if len(members) == 1 else None,
        "rmse": result.rmse,
        "rmse_std": result.rmse_std,
        "mae": result.mae,
        "fit_seconds": result.fit_seconds,
        "folds": len(result.trials),
        "ranking": result.ranking and result.ranking.model_dump(),
    }
