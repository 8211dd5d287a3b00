"""The `mentalize` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import logging
import sys

import typer

from mentalize.cli import explain, fitting, goals, infer, replicate, showing
from mentalize.cli.interruption import stop_at_ctrl_c
from mentalize.cli.output import printable
from mentalize.errors import InputError
from mentalize.limits import BUDGET_VARIABLE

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
    *(showing.plot, showing.report, showing.serve, infer.schema),
):
    app.command()(command)
app.add_typer(explain.reduce, name="reduce")
app.add_typer(replicate.app, name="replicate")


def main() -> None:
    """The program's entry point."""
    # Numba's import makes many long-lived objects. Searching them for garbage, as they are made
    # and again at exit, would take a quarter of a short run.
    gc.set_threshold(200_000)
    stop_at_ctrl_c()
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
    except MemoryError:
        print(f"error: out of memory. Set {BUDGET_VARIABLE} to what there is", file=sys.stderr)
        sys.exit(2)
    finally:
        log.removeHandler(notices)
