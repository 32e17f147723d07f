import json

import click

import specml


@click.command("models")
@click.argument("model", required=False)
def command(model: str | None) -> None:
    """List the shipped models and the named recipes, or show the card of MODEL."""
    from tabulate import tabulate

    from specml.models.domain import Domain
    from specml.models.file import locate, read_model
    from specml.recipes import load_recipe, recipe_names

    if model:
        card = read_model(locate(model))[0].model_dump(mode="json")
        for spectrum in card["targets"]["spectra"]:
            spectrum["grid"] = str(specml.Grid(spectrum.pop("points"), spectrum["unit"]))
        click.echo(json.dumps(card, indent=2, ensure_ascii=False))
        return
    shipped = [
        (name, card["provenance"].get("about"), card["level"], Domain(**card["domain"]))
        for name, card in specml.list_models().items()
    ]
    click.echo(tabulate(shipped, ("shipped model", "predicts", "level", "domain"), maxcolwidths=34))
    recipes = [(name, load_recipe(name).description) for name in recipe_names()]
    click.echo(f"\n{tabulate(recipes, ('recipe', 'is'))}")
