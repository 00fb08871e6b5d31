"""The comments that an entrant may read, with every judge and rival taken out."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sdrank.data.errors import counted, require_known, some
from sdrank.data.notices import Notice, Use
from sdrank.data.ratings import Ratings
from sdrank.model.model import as_names
from sdrank.reporting.anonymity import judge_names
from sdrank.reporting.concealment import Concealer, phrase_of

_JUDGE, _RIVAL = "[a judge]", "[another entry]"
_FEEDBACK = re.compile(
    "comment|feedback|review|remark|strength|weakness|suggest|improve|critique|advice"
)
_ENTRANTS = r"(?:the )?(?:author|applicant|entrant|student|team|participant|candidate|improve)"
_PRIVATE = re.compile(
    r"confiden|privat|internal|secret|hidden|\b(?:not|only|pc|ac|meta)\b|chair|committee|editor"
    rf"|panel|jury|staff|organi[sz]er|admin|office|\b(?:for|to) (?!{_ENTRANTS})"
)
_WHO = re.compile("author|applicant|entrant|student|team|school|institut|universit|compan|club")
_ANSWERS = ("yes", "no", "true", "false", "none", "other")
_LONGEST_NAME = 40
"""In words. Anything longer is an abstract."""
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


class Comments:
    """The chosen columns of comments, which `of_review` gives out one review at a time."""

    def __init__(self, ratings: Ratings, asked: str | Sequence[str] | None) -> None:
        self._ratings = ratings
        table = {} if ratings.comments is None else ratings.comments.to_dict("list")
        columns = {str(heading): texts for heading, texts in table.items()}
        if asked is None:
            sent = list(filter(_is_for_entrants, columns))
        else:
            sent = list(as_names("comments", asked))
            for heading in sent:
                require_known("column of comments", heading, columns)
        self._withheld = [] if asked is not None else [one for one in columns if one not in sent]
        self._texts = {heading: columns[heading] for heading in sent}
        self._edited: list[str] = []
        self._judges, self._everyone = Concealer(), Concealer()
        for concealer in (self._judges, self._everyone):
            concealer.add_judges(sorted(judge_names(ratings)), _JUDGE)
        self._names = _names_of_items(ratings) if sent else []
        texts = (text for column in self._texts.values() for text in column)
        self._everyone.add_items((name for own in self._names for name in own), _RIVAL, texts)

    def without_judges(self, text: str) -> str:
        return self._judges.conceal(text)

    def of_review(self, row: int) -> list[tuple[str, str]]:
        """The heading and the text of each comment in one review."""
        item, comments = self._ratings.item[row], []
        for heading, column in self._texts.items():
            if text := column[row].strip():
                own = set(map(phrase_of, self._names[item]))
                words = {(word,) for phrase in own for word in phrase}
                # A word of the entrant's own name may stay, unless it is also a judge's.
                own |= {word for word in words if not self._judges.knows(word)}
                safe = self._everyone.conceal(_ADDRESS.sub("[an address]", text), own)
                if safe != text:
                    self._edited.append(self._ratings.items[item])
                comments.append((self.without_judges(heading), safe))
        return comments

    def notices(self) -> list[Notice]:
        """What the chair should check, once the comments have been given out."""
        notices = []
        if self._withheld:
            notices.append(
                Notice(
                    f"Left off, as perhaps not meant for entrants: {some(self._withheld)}.",
                    "Name each column to send with ",
                    Use(comments=...),
                    ".",
                    code="comments-withheld",
                )
            )
        if self._edited:
            notices.append(
                Notice(
                    f"Names were taken out of {counted(len(self._edited), 'comment')}, on the "
                    f"pages of {some(sorted(set(self._edited)))}.",
                    "Read the pages before you send them: a comment can point to someone in "
                    "other words.",
                    code="comments-edited",
                )
            )
        return notices


def _is_for_entrants(heading: str) -> bool:
    words = heading.lower().replace("_", " ")
    return bool(_FEEDBACK.search(words)) and not _PRIVATE.search(words)


def _names_of_items(ratings: Ratings) -> list[list[str]]:
    """Each item's name, and what else could name it: its title, its authors or its school.

    Of the other columns, one with few values, such as a subject or a year, tells no one apart.
    """
    names = [[name, name.lower()] for name in ratings.items]
    for heading, column in () if ratings.item_columns is None else ratings.item_columns.items():
        if _WHO.search(str(heading).lower()) or 2 * column.nunique() > (column != "").sum():
            for own, value in zip(names, column, strict=True):
                people = re.split(r"\s*(?:[;,&]| and )\s*", value)
                own += [one for one in people if " " in one and one[0].isupper()]
                if sum(map(str.isalpha, value)) > 1 and value.lower() not in _ANSWERS:
                    own.append(value)
    return [[name for name in own if len(name.split()) <= _LONGEST_NAME] for own in names]
