import pytest

from penchant.domain.errors import InputError
from penchant.domain.report import RECIPE_NAMES
from penchant_trainer.recipe import Recipe, choose_members, load_recipe


@pytest.mark.parametrize("name", RECIPE_NAMES)
def test_a_built_in_recipe_is_stored_as_its_name(name):
    assert load_recipe(name).document() == {"name": name}
    assert Recipe.from_document({"name": name}) == load_recipe(name)


def test_a_file_recipe_survives_without_its_file(tmp_path):
    path = tmp_path / "default.toml"
    path.write_text('\ufeff[blend]\r\nbias = false\r\n[[members]]\r\nmodel = "als"\r\nrank = 3\r\n')
    recipe = load_recipe(path)
    path.unlink()
    assert Recipe.from_document(recipe.document()) == recipe
    assert (recipe.members[0].model.rank, recipe.blend.bias) == (3, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "members: Field required"),
        ("members = [", "mine.toml"),
        ('[[members]]\nmodel = "gibs"', "unknown model 'gibs'; the models are gibbs"),
        ('[[members]]\nmodel = "gibbs"\nrnak = 3', "unknown parameter 'rnak'. Its parameters are .*rank"),
        ('[[members]]\nmodel = "gibbs"\nrank = -1', "gibbs: rank: "),
        ('[blend]\nweights = "any"\n[[members]]\nmodel = "als"', "blend.weights"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_recipe(tmp_path / "mine.toml")


def test_a_stored_name_is_never_read_as_a_path(tmp_path):
    (tmp_path / "mine.toml").write_text('[[members]]\nmodel = "als"')
    with pytest.raises(InputError, match="unknown recipe"):
        Recipe.from_document({"name": str(tmp_path / "mine")})


def test_a_model_takes_its_recipes_parameters_then_those_given():
    (member,) = choose_members("paper", ["als"], {"iterations": "7"})
    assert (member.model.rank, member.model.iterations) == (5, 7)
