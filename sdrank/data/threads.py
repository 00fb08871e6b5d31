"""Keep linear algebra on one thread.

NumPy and SciPy each bring a BLAS whose idle threads spin. Work that alternates between the two
runs several times as slowly with those threads as without them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (the controller sees only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Use it in a `with` statement, or as the decorator `@one_thread()`."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
