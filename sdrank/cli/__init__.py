"""The `sdrank` command. Each subcommand's module imports the heavy libraries only when it runs."""

from importlib import import_module

import click

from sdrank.data.errors import InputError

COMMANDS = (
    "solve",
    "report",
    "suggest",
    "plan",
    "compare",
    "formulations",
    "export",
    "simulate",
    "study",
    "reproduce",
)


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"sdrank.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            from sdrank.io.output import plain

            raise Refusal("\n".join(map(plain, str(error).split("\n")))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sdrank")
def main() -> None:
    """Turn judges' incomplete, biased scores into a ranking that a committee can defend."""
