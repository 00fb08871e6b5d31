"""`sdrank verify`"""

import click

from sdrank.io.output import plain
from sdrank.selection.verification import verify


@click.command("verify")
@click.argument("record")
@click.option("--ratings", metavar="FILE", help="The score or competition file, if it has moved.")
def command(record: str, ratings: str | None) -> None:
    """Check that the files still give the decision that `sdrank select` recorded.

    The exit status is 0 if the same inputs give the same decision, and 1 if anything differs.
    """
    verification = verify(record, ratings)
    for line in str(verification).split("\n"):
        click.echo(plain(line))
    click.get_current_context().exit(0 if verification else 1)
