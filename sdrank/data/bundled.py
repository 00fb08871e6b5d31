"""Where the presets and the named instances are kept."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """`models` or `instances`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
