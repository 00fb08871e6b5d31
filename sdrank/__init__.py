"""Turn judges' incomplete, biased scores into a ranking that a committee can defend."""

import lazy_loader

# The names are listed in __init__.pyi. Loading them on first use keeps `sdrank --help` instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
