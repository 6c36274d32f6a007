"""A recipe: which models to fit, with which parameters, and how to blend them."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from penchant.domain.errors import InputError
from penchant.domain.report import RECIPE_NAMES
from penchant_trainer.blend import Blend
from penchant_trainer.models import configure, model_class
from penchant_trainer.models.model import Model


class Member(NamedTuple):
    name: str
    model: Model

    @classmethod
    def of(cls, name: str, parameters: Mapping[str, Any]) -> Self:
        return cls(name, configure(name, parameters))

    def chosen_parameters(self) -> dict[str, Any]:
        """Return the parameters that were given rather than left to their defaults."""
        return self.model.model_dump(mode="json", exclude_unset=True)


@dataclass(frozen=True)
class Recipe:
    name: str
    members: tuple[Member, ...]
    blend: Blend = field(default_factory=Blend)
    built_in: bool = False

    @classmethod
    def of(cls, *members: Member) -> Self:
        return cls(" + ".join(member.name for member in members), members)

    @classmethod
    def from_document(cls, document: Any) -> "Recipe":
        """Read what `document` wrote. A name alone means a built-in recipe."""
        return _parse(document) if "members" in document else _built_in(document["name"])

    def document(self) -> dict[str, Any]:
        """Return the recipe as JSON or TOML data. A built-in one is its name, so that an upgrade improves it."""
        if self.built_in:
            return {"name": self.name}
        members = [{"model": member.name, **member.chosen_parameters()} for member in self.members]
        return {"name": self.name, "blend": self.blend.model_dump(), "members": members}


def load_recipe(name_or_path: str | Path) -> Recipe:
    if name_or_path in RECIPE_NAMES:
        return _built_in(str(name_or_path))
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(f"unknown recipe {str(path)!r}: give {', '.join(RECIPE_NAMES)} or the path of a TOML file")
    try:
        return _parse({"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8-sig"))})
    except (InputError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def choose_recipes(recipe: str | Path | None, models: Sequence[str], parameters: Mapping[str, Any]) -> list[Recipe]:
    """Return a recipe for each named model, or else the named recipe, or else the default one."""
    if models:
        return [Recipe.of(member) for member in choose_members(recipe, models, parameters)]
    if parameters:
        raise InputError(f"name the model that {', '.join(parameters)} belongs to")
    return [load_recipe(recipe or "default")]


def choose_members(recipe: str | Path | None, models: Sequence[str], parameters: Mapping[str, Any]) -> list[Member]:
    """Return the named models, with the recipe's parameters if one is named, then with those given.

    A parameter goes to each model that has it.
    """
    inherited: dict[str, dict[str, Any]] = {name: {} for name in models}
    if recipe is not None:
        inherited = {member.name: member.chosen_parameters() for member in reversed(load_recipe(recipe).members)}
    fields = {name: model_class(name).model_fields for name in models}
    if missing := [name for name in models if name not in inherited]:
        raise InputError(f"the recipe {recipe!r} has no {missing[0]!r}; its models are {', '.join(sorted(inherited))}")
    nobodys = {key for key in parameters if all(key not in known for known in fields.values())}
    return [
        Member.of(name, inherited[name] | {k: v for k, v in parameters.items() if k in fields[name] or k in nobodys})
        for name in models
    ]


class _MemberEntry(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str


class _Document(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    blend: Blend = Blend()
    members: list[_MemberEntry] = Field(min_length=1)


def _parse(document: Mapping[str, Any], *, built_in: bool = False) -> Recipe:
    try:
        parsed = _Document.model_validate(document)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise InputError("; ".join(causes)) from None
    members = tuple(Member.of(entry.model, entry.model_extra or {}) for entry in parsed.members)
    return Recipe(parsed.name, members, parsed.blend, built_in)


def _built_in(name: str) -> Recipe:
    if name not in RECIPE_NAMES:
        raise InputError(f"unknown recipe {name!r}; the recipes are {', '.join(RECIPE_NAMES)}")
    text = files("penchant_trainer").joinpath("recipes", f"{name}.toml").read_text(encoding="utf-8")
    return _parse({"name": name, **tomllib.loads(text)}, built_in=True)
