"""The entry point of the `sdrank` command."""

import atexit
import gc

from sdrank.cli import main


def run() -> None:
    # Collecting among the libraries' objects, on import and on exit, is a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="sdrank")


if __name__ == "__main__":
    run()
