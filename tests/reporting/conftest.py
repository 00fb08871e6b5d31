import re
from html.parser import HTMLParser

import pandas as pd
import pytest

import sdrank


class Page(HTMLParser):
    """A report's markup, its tags and the words that a reader sees."""

    def __init__(self, path):
        super().__init__()
        self.path, self.html = path, path.read_text(encoding="utf-8")
        self.tags, self._words = [], []
        self.feed(re.sub("<style.*?</style>", "", self.html, flags=re.DOTALL))
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._words.append(data)


@pytest.fixture
def read_page():
    return Page


@pytest.fixture
def page_of(tmp_path):
    def make(result, **options):
        sdrank.report(result, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return make


@pytest.fixture
def sheet():
    """A long table from each item's scores, one from each judge."""

    def make(rows, judges=("Ada", "Bert", "Cleo")):
        cells = [
            (item, judge, score)
            for item, scores in rows.items()
            for judge, score in zip(judges, scores, strict=True)
        ]
        return pd.DataFrame(cells, columns=["item", "judge", "score"])

    return make


@pytest.fixture
def odd_names():
    return [
        "<script>alert(1)</script>",
        "</text><img src=x>",
        r"$\frac{a$",
        '{{ 7 * 7 }} & "quoted" id="x"',
        "東京の提案",
        "مشروع",
        "W" * 150,
    ]


@pytest.fixture
def odd_result(odd_names):
    """Items, judges and groups all have those names, and some items move."""
    ratings, _ = sdrank.simulate("competition", items=7, judges=7, load=3, severity=2)
    names = ratings.item, ratings.judge, ratings.item
    items, judges, groups = ([odd_names[code] for code in codes] for codes in names)
    columns = {"item": items, "judge": judges, "score": ratings.score, "item_group": groups}
    return sdrank.solve(pd.DataFrame(columns), top=3)
