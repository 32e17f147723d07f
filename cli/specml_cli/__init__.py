"""The `specml` command. Each subcommand parses, calls the library and prints."""

import logging
from typing import Any

import click

import specml
from specml.errors import InputError
from specml_cli import (
    benchmark,
    data,
    evaluate,
    explain,
    label,
    match,
    models,
    predict,
    screen,
    train,
    tune,
)


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(specml.__version__)
def main() -> None:
    """Predict molecular spectra, and train models that do."""
    log = logging.getLogger("specml")
    log.handlers, log.propagate = [Messages()], False
    log.setLevel(logging.INFO)


for module in (
    predict,
    train,
    evaluate,
    benchmark,
    tune,
    explain,
    screen,
    match,
    label,
    data,
    models,
):
    main.add_command(module.command)
