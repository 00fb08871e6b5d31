import pytest

from sdrank.io.reading import read_ratings


@pytest.fixture
def saved(tmp_path):
    """Save text in which | ends a line."""

    def save(text, name="scores.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.replace("|", "\n").encode(encoding) + b"\n" * (encoding == "utf-8"))
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda text, **options: read_ratings(saved(text), **options)


@pytest.fixture(scope="session")
def cells():
    """Ratings as {(item, judge): score}."""

    def cells(ratings):
        names = zip(ratings.items[ratings.item], ratings.judges[ratings.judge], strict=True)
        return dict(zip(names, ratings.score.tolist(), strict=True))

    return cells
