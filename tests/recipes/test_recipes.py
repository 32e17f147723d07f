import pytest

from specml import InputError, load_recipe
from specml.recipes import ENCODERS, HEADS, REGRESSORS, REPRESENTATIONS, recipe_names


@pytest.mark.parametrize("name", recipe_names())
def test_named_recipes_are_valid(name):
    recipe = load_recipe(name)
    assert recipe.name == name and recipe.description
    for registry in (REPRESENTATIONS, ENCODERS, HEADS, REGRESSORS):
        if part := getattr(recipe, registry.kind):
            assert set(part.options) <= set(registry.options(part))


def test_changes_apply_in_order(file):
    changes = file(
        "mine.yaml", "encoder: {hidden: 8, gaussians: 9}\ntraining: {learning_rate: 1e-4}"
    )
    recipe = load_recipe("schnet", {"encoder.hidden": 4, "epochs": 2}, changes)
    assert recipe.encoder.options == {"hidden": 4, "interactions": 6, "gaussians": 9}
    assert (recipe.training.epochs, recipe.training.learning_rate) == (2, 1e-4)
    assert load_recipe("schnet", {"encoder.name": "mace"}).encoder.options == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("base: schnet\ntraining: {epoch: 3}", "training.epoch: unknown key"),
        ("base: schnet\ntraining: {epochs: 0}", "greater than 0"),
        ("base: schnet\ntarget: {line_shape: {width: 1}}", "unknown key"),
        ("base: shnet", "Did you mean 'schnet'"),
        ("base: mine.yaml", "back to itself"),
        (
            "base: schnet\ntraining: {loss: js}\ntraining: {seed: 1}",
            "line 3: training is given twice",
        ),
        ("- a list", "expected sections"),
        ("a: !!python/object/apply:os.getcwd []", "constructor"),
    ],
)
def test_bad_recipes(file, text, cause):
    with pytest.raises(InputError, match=cause):
        load_recipe(file("mine.yaml", text))


@pytest.mark.parametrize(
    ("key", "value", "cause"), [("hiden", 1, "Did you mean 'hidden'"), ("hidden", -1, "greater")]
)
def test_options_are_checked_against_the_encoder(key, value, cause):
    with pytest.raises(InputError, match=cause):
        ENCODERS.options(load_recipe("schnet", {f"encoder.{key}": value}).encoder)
