"""docs/models.md lists every model's parameters with their true defaults, and its example works."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from penchant_trainer.blend import Blend
from penchant_trainer.models import MODELS, model_class
from penchant_trainer.recipe import load_recipe

PAGE = (Path(__file__).parents[3] / "docs" / "models.md").read_text(encoding="utf-8")


def documented():
    """Return the cells of the page's tables, by the heading of their column and the name of their row."""
    cells = defaultdict(dict)
    for table in re.findall(r"(?:^\|.*\n)+", PAGE.replace("`", ""), re.MULTILINE):
        header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        for names, *row in rows:
            for heading, cell in zip(header[1:], row, strict=True):
                cells[heading] |= dict.fromkeys(names.split(", "), cell) if cell else {}
    return cells


def defaults(kind):
    def text(value):
        if isinstance(value, tuple):
            return ", ".join(value)
        return "auto" if value is None else f"{value:g}" if isinstance(value, float) else str(value).lower()

    return {name: text(field.default) for name, field in kind.model_fields.items()}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_described_with_its_defaults(name):
    assert name in documented()["what it is"]
    assert documented()[name] == defaults(model_class(name))


def test_the_blend_is_described_with_its_defaults():
    assert documented()["default"] == defaults(Blend)


def test_the_example_recipe_loads(tmp_path):
    path = tmp_path / "example.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    assert [member.name for member in load_recipe(path).members] == ["gibbs", "item-knn"]
