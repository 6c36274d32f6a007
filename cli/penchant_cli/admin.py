"""`penchant models`, `keys` and `scale`."""

import click

from penchant_cli.output import json_option, print_json, print_table


@click.group()
def models() -> None:
    """List the trained versions, or activate one."""


@models.command("list")
@json_option
def list_models(as_json: bool) -> None:
    """List the versions, newest first."""
    from penchant.settings import Settings
    from penchant.store import Store

    with Store.open(Settings.from_environment()) as store:
        versions = store.versions.all()
    if as_json:
        print_json({"models": [version.model_dump(mode="json") for version in versions]})
    elif versions:
        print_table(
            ["version", "state", "trained (UTC)", "recipe", "ratings", "RMSE", "baseline", "live RMSE"],
            [
                (v.version, v.state, f"{v.created:%F %R}", v.recipe, v.ratings, v.rmse, v.baseline_rmse, v.live_rmse)
                for v in versions
            ],
        )
    else:
        click.echo("Nothing has been trained yet: run `penchant train`.")


@models.command()
@click.argument("version")
@json_option
def activate(version: str, as_json: bool) -> None:
    """Serve another version. Going back to an older one holds automatic retraining's versions inactive."""
    from penchant.artifacts import open_artifacts
    from penchant.service.active import ActiveModel
    from penchant.settings import Settings
    from penchant.store import Store

    settings = Settings.from_environment()
    with Store.open(settings) as store:
        activated = ActiveModel(store, open_artifacts(settings), warm=lambda live: None).activate(version)
        held = store.status().held
    if as_json:
        print_json(activated.model_dump(mode="json"))
    else:
        hold = " Automatic retraining will not replace it until you train or lift the hold." if held else ""
        click.echo(f"{activated.version} is active.{hold}")


@click.command()
@json_option
def keys(as_json: bool) -> None:
    """Print the API key and the admin key."""
    from penchant.settings import Settings

    found = Settings.from_environment().keys()
    if as_json:
        print_json({"api_key": found.api, "admin_key": found.admin})
    else:
        click.echo(f"PENCHANT_API_KEY={found.api}\nPENCHANT_ADMIN_KEY={found.admin}")


@click.command(context_settings={"ignore_unknown_options": True})  # a negative MIN is not an option
@click.argument("ends", metavar="[MIN MAX]", type=float, nargs=2, required=False)
@json_option
def scale(ends: tuple[float, float] | None, as_json: bool) -> None:
    """Print the scale of ratings, or set it. A scale that excludes stored ratings is refused."""
    from penchant.domain.scale import Scale
    from penchant.settings import Settings
    from penchant.store import Store

    with Store.open(Settings.from_environment()) as store:
        if ends:
            store.set_scale(Scale(*ends))
        current = store.status().scale
    if as_json:
        print_json({"min": current.low, "max": current.high})
    else:
        click.echo(current)
