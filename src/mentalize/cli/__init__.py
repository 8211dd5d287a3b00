"""The `mentalize` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import logging
import sys

import typer

from mentalize.cli import explain, fitting, goals, infer, replicate
from mentalize.cli.output import printable
from mentalize.errors import InputError

app = typer.Typer(
    help="Work out what an agent wants and believes from what it does.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(
        infer.demo,
        infer.infer,
        infer.simulate,
        infer.plan,
        goals.watch,
        goals.tracks,
        goals.stimuli,
    ),
    *(explain.explain, explain.behave, explain.tractability, explain.convert),
    *(fitting.fit, fitting.compare, fitting.recover, fitting.rate, fitting.design),
):
    app.command()(command)
app.add_typer(explain.reduce, name="reduce")
app.add_typer(replicate.app, name="replicate")


def main() -> None:
    """The program's entry point."""
    # Numba's import makes many long-lived objects. Searching them for garbage, as they are made
    # and again at exit, would take a quarter of a short run.
    gc.set_threshold(200_000)
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()


def run(arguments: list[str]) -> None:
    """Run a command. Bad input exits with 2 and a message, and no traceback."""
    notices, log = logging.StreamHandler(), logging.getLogger("mentalize")
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="mentalize")
    except InputError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        log.removeHandler(notices)
