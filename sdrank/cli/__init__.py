"""The `sdrank` command. A subcommand's module is imported only when it runs."""

from importlib import import_module

import click

from sdrank.data.errors import InputError
from sdrank.data.notices import Use

# The summaries stand here so that `sdrank --help` imports no numerical library.
READERS = {
    "For competition chairs": {
        "init": "Write a competition file, so that no option is typed twice.",
        "plan": "Assign items to judges.",
        "status": "Say who still owes which reviews.",
        "solve": "Rank the items, and prove the answer optimal.",
        "suggest": "Say which reviews to ask for next.",
        "select": "Choose the winners under your rules, and record the decision.",
        "verify": "Check that the files still give a recorded decision.",
        "report": "Write one page for the committee.",
        "feedback": "Write a page for each entrant.",
    },
    "For optimisation researchers": {
        "formulations": "Time solvers and formulations on the same instances.",
        "export": "Write the model as an LP, MPS or DIMACS file.",
    },
    "For fairness researchers": {
        "simulate": "Draw ratings whose true scores are known.",
        "compare": "Compare ranking methods on the same masks and seeds.",
        "study": "Run a study file: instances, methods and measures.",
        "tune": "Find the weight of a penalty that reaches a gap or a share.",
        "reproduce": "Run both papers' experiments, and check their claims.",
    },
}
COMMANDS = [name for commands in READERS.values() for name in commands]


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"sdrank.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for reader, commands in READERS.items():
            with formatter.section(reader):
                formatter.write_dl([(name.ljust(width), text) for name, text in commands.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            from sdrank.io.output import plain

            lines = error.notice.worded(Use.as_flags).split("\n")
            raise Refusal("\n".join(map(plain, lines))) from error
        except MemoryError as error:
            raise click.ClickException(
                "This machine ran out of memory. Try a smaller input or a quadratic model."
            ) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sdrank")
def main() -> None:
    """Turn judges' incomplete, biased scores into a ranking that a committee can defend."""
