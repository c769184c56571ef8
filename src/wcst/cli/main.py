"""The `wcst` command. Each command imports what is slow only when it runs, so that --help is quick."""

import io
import logging
import sys

import typer

from wcst.cli import provenance, study
from wcst.cli.audit import audit
from wcst.cli.balance import balance
from wcst.cli.compare import compare
from wcst.cli.init import init
from wcst.errors import InputError
from wcst.home import use_checkout_here

app = typer.Typer(
    help="Which of several equally good cues will a network learn, and why?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
# All that follows the studies is Snakemake's to parse.
app.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})(study.run)
app.command()(study.status)
app.command()(study.estimate)
app.command()(study.doctor)
app.command()(study.keep)
app.command()(study.clean)
app.command()(provenance.why)
app.command()(provenance.verify)
app.command()(provenance.reproduce)
app.command()(provenance.export)
app.command()(compare)
app.command()(balance)
app.command()(init)
app.command()(audit)


def main() -> None:
    use_checkout_here()  # It may have experiments of its own, which only its code can read a study of.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may lack a letter of a user's names.
    log = logging.getLogger("wcst")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    try:
        app(prog_name="wcst")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)  # 1 is for a check that ran and found a mismatch.
