"""`penchant train`."""

from typing import TYPE_CHECKING

import click

from penchant_cli.model_options import ModelCommand, model_options, watched_run
from penchant_cli.output import json_option, print_json, print_table

if TYPE_CHECKING:
    from penchant.domain.versions import Version


@click.command(cls=ModelCommand)
@model_options
@json_option
def train(
    recipe: str | None,
    models: tuple[str, ...],
    parameters: dict[str, str],
    seed: int,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Train on the store and activate the new version. Several models are blended."""
    from penchant.artifacts import open_artifacts
    from penchant.settings import Settings
    from penchant.store import Store
    from penchant_trainer import pipeline
    from penchant_trainer.recipe import Recipe, choose_recipes

    recipes = choose_recipes(recipe, models, parameters)
    chosen = Recipe.of(*(each.members[0] for each in recipes)) if models else recipes[0]
    settings = Settings.from_environment()
    with Store.open(settings) as store, watched_run(seed, cluster) as run:
        version = pipeline.train(store, open_artifacts(settings), chosen, run)
    if as_json:
        print_json(version.model_dump(mode="json"))
    else:
        print_version(version)


def print_version(version: "Version") -> None:
    rows: list[tuple[object, ...]] = [("mean and biases", version.baseline_rmse, None, None)]
    rows += [(member.model, member.rmse, member.weight, f"{member.seconds:.1f} s") for member in version.members]
    if len(version.members) > 1:
        rows.append(("blend", version.rmse, None, None))
    if version.held_out:
        print_table(["model", f"RMSE on {version.held_out:,} held out", "weight", "fit"], rows)
    else:
        click.echo("There are too few ratings to hold any out, so no RMSE was measured.")
    if ranking := version.ranking:
        click.echo(f"\nTop 10: nDCG {ranking.ndcg:.3f}, against {ranking.popularity.ndcg:.3f} by popularity.")
    click.echo(
        f"{version.version} is active. It learnt from {version.ratings:,} ratings and {version.interactions:,} "
        f"interactions, by {version.users:,} users of {version.items:,} items, in {version.seconds:.1f} s."
    )
