"""The `specml` command. Each subcommand parses, calls the library and prints."""

import atexit
import gc
import io
import logging
import pkgutil
import re
import sys
from importlib import import_module
from typing import Any

import click

import specml
from specml.errors import InputError
from specml_cli import runtime

_NO_MEMORY = "can't allocate memory|out of memory|bad_alloc"  # as torch words it


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has no λ, ε or ⁻
                stream.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not re.search(_NO_MEMORY, str(error)):
                raise
            raise click.ClickException(
                "out of memory: use a smaller input, grid, batch_size or network"
            ) from None


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(specml.__version__)
def main() -> None:
    """Predict molecular spectra, and train models that do."""
    # Sweeping torch's objects, while it loads and again at exit, takes a third of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    runtime.reuse_freed_blocks()
    log = logging.getLogger("specml")
    log.handlers, log.propagate = [Messages()], False
    log.setLevel(logging.INFO)


for name in (module.name for module in pkgutil.iter_modules(__path__)):
    if name != "__main__" and (
        command := getattr(import_module(f"specml_cli.{name}"), "command", None)
    ):
        for each in getattr(command, "commands", {name: command}).values():
            runtime.plugins(each)
        main.add_command(command)
