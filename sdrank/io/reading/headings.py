"""What the usual headings mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


def _any(words: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ?") for word in words.split()) + ")"


_ITEMS = _any("""item entry entrant paper submission forum manuscript abstract proposal
    application applicant candidate nominee project team contestant competitor performer performance
    skater athlete poster talk essay film movie song photo image video stimulus product sample wine
    startup company idea object alternative beitrag projekt teilnehmer kandidat candidat projet
    equipe equipo proyecto candidato projeto progetto inzending bidrag участник проект 作品 选手""")
_JUDGES = _any("""judge reviewer rater referee juror jury_member grader marker assessor evaluator
    examiner scorer panelist panellist adjudicator annotator voter critic taster interviewer
    pc_member committee_member richter gutachter bewerter juge evaluateur juez jurado evaluador
    giudice jurylid avaliador revisor valutatore beoordelaar domare dommer jurymitglied steward
    судья 评委 審査員""")
_LIKE_ITEMS = _any("""entries student participant player speaker presenter article work act group
    subject model""")
_LIKE_JUDGES = _any("""member user jury expert reader respondent worker observer signature chair
    coder e_mail e_mail_address""")
_ID = _any("id no nr num number code #")
_NAME = _any("name title e_mail e_mail_address")
_ASKING = _any("""what which who is are you your the of please select enter choose full judging
    scoring reviewing rating evaluating being judged scored reviewed anonymous anon""")
_SCORES = _any("""score rating mark point pts merit evaluation recommendation punkte bewertung
    puntuacion puntaje pontuacao punteggio poang оценка балл 分数 评分""")
_WHOLE = _any("overall total final weighted raw review reviewer judge your")
_SUMMARIES = _any("""total subtotal sum average avg mean median rank ranking place placing
    placement position pos std stdev stddev stdevp deviation variance var spread count overall final
    result percent percentage percentile pct maximum minimum highest lowest weighted normalised
    normalized adjusted trimmed aggregate combined consensus standing tot summe gesamt mittelwert
    durchschnitt schnitt platz rang moyenne somme classement promedio media totale totaal
    gemiddelde st_dev standard_dev range diff possible ergebnis resultat resultado
    posicion puesto % σ ∑ ø""")
_WITH_SUMMARIES = _any("""score rating mark point pts judge review reviewer vote item entry entries
    team paper project grand standard st of per by all the out row column col max min
    ave suma dev z s n no number # given across each for from""")
_DETAILS = _any("""title name category categories track division class section group comment note
    remark feedback description abstract author school university institution affiliation country
    city email mail phone date time timestamp duration year age gender status decision award prize
    room table session round heat order slot bib id number # weight confidence expertise revexp
    version fee budget amount cost zip postcode url level index unnamed bonus penalty kommentar
    kategorie titel titre commentaire nr num code grade seed department presenter advisor mentor
    supervisor topic theme size length pages members experience requested paid attendance
    vintage abv alcohol cohort semester minutes seconds nummer startnummer tisch raum jahr
    jahrgang klasse gruppe numero annee salle classe edad curso leeftijd""")
_ALSO_SURNAMES = _any("booth lane price link stand station day flight alter mesa sala ano")
_CRITERIA = _any("""originality novelty creativity innovation execution presentation clarity quality
    impact relevance significance feasibility technical technique design content delivery style
    soundness method methodology taste appearance artistry artistic difficulty usability
    functionality pitch criterion criteria""")


class Role(Enum):
    """What a column of a long table holds."""

    ITEM = "item"
    JUDGE = "judge"
    SCORE = "score"
    RANK = "rank"
    WEIGHT = "weight"
    ITEM_GROUP = "item_group"
    JUDGE_GROUP = "judge_group"
    BETTER = "better"
    WORSE = "worse"
    MARGIN = "margin"


class Meaning(NamedTuple):
    """A heading's role. Among headings with one role, the lowest `doubt` is the likeliest."""

    role: Role | None
    doubt: int = 0


WEAK = 3
"""From this doubt on, a heading has its role only if the rest of the table agrees."""

# The patterns are compiled when first used, which a tidy table never comes to.
_MEANINGS = [
    (Role.ITEM, 1, rf"{_ITEMS} ?{_ID}?|{_ID} (?:of )?{_ITEMS}"),
    (Role.ITEM, 2, rf"{_ITEMS}(?: s)? ?{_NAME}|{_NAME} of (?:the )?{_ITEMS}"),
    (Role.JUDGE, 1, rf"{_JUDGES}(?:(?: s)? ?name)?|name of (?:the )?{_JUDGES}"),
    (
        Role.JUDGE,
        2,
        rf"{_JUDGES}(?: s)? ?(?:{_ID}|{_NAME}|initials)",
    ),
    (Role.JUDGE, 2, "(?:rated|scored|reviewed|judged|graded|marked) by"),
    (Role.ITEM, 3, rf"{_ITEMS}s|{_LIKE_ITEMS}s? ?(?:{_ID}|name)?"),
    (Role.JUDGE, 3, rf"{_JUDGES}s|{_LIKE_JUDGES}s? ?(?:name)?"),
    (Role.JUDGE, 4, rf"{_LIKE_JUDGES} ?{_ID}"),
    (Role.ITEM, 4, "title|titel|titre"),
    (Role.ITEM, 5, "name|nom|nombre|.*(?:first|given) ?name .*(?:last|family|sur) ?name"),
    (Role.ITEM, 6, _ID),
    (Role.SCORE, 1, rf"(?:{_WHOLE} ?)*{_SCORES}s?(?: given)?|overall|total|ove ?mer"),
    (Role.RANK, 0, "rank|ranking|place|placing|position|preference|rang|platz|classement"),
    (Role.WEIGHT, 0, "weight"),
    (Role.ITEM_GROUP, 0, rf"{_ITEMS} ?group"),
    (Role.JUDGE_GROUP, 0, rf"{_JUDGES} ?group"),
    (Role.BETTER, 0, rf"(?:better|winner|winning|preferred|chosen|above)(?: {_ITEMS})?"),
    (Role.WORSE, 0, rf"(?:worse|loser|losing|rejected|over|below)(?: {_ITEMS})?"),
    (Role.MARGIN, 0, "margin|by|difference|by how much"),
]


@lru_cache(maxsize=4096)
def words(heading: str) -> str:
    """The heading in lower-case words, without accents, brackets or a range such as 1-10."""
    text = re.sub(r"^Q\d+ \((.+?)(?: - Value)?\)$", r"\1", heading[:200])  # as CMT writes them
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    text = re.sub(r"(?<=.)[(\[].*?[)\]]|\d+ ?(-|–|to) ?\d+|(/|out of) ?\d+|^q?\d+[.:] ", " ", text)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[#%∑]", text))


@lru_cache(maxsize=4096)
def meaning(heading: str) -> Meaning:
    """The role that a heading suggests."""
    text = words(heading)
    if text in ("item", "judge", "score", "item group", "judge group", "weight"):
        return Meaning(Role(text.replace(" ", "_")))
    if text.endswith(("your name", "your full name")):
        return Meaning(Role.JUDGE, 2)
    asked = re.sub(rf"^(?:{_ASKING} )+|(?<=\w)(?: {_ASKING})+$", "", text)
    for role, doubt, pattern in _MEANINGS:
        if re.fullmatch(pattern, text) or re.fullmatch(pattern, asked):
            return Meaning(role, doubt)
    return Meaning(None)


def bracketed(headings: Sequence[str]) -> dict[str, str]:
    """The names in headings that differ only in their brackets, as a form's 'Rate [Otter]' do."""
    stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for heading in headings:
        if found := re.fullmatch(_BRACKETS, heading[:1000]):
            stems[found[1]][heading] = (found[2] or found[3]).strip() or heading
    return {key: name for names in stems.values() if len(names) > 1 for key, name in names.items()}


def is_summary(label: str) -> bool:
    """Whether the whole label names a statistic: 'Total score' does, and 'Total Recall' not."""
    text = words(label) + " "
    return bool(re.fullmatch(_SUMMARY, text)) and bool(re.search(_STATISTIC, text))


def mentions_summary(label: str) -> bool:
    """Whether any word of the label names a statistic."""
    return bool(re.search(_STATISTIC, words(label) + " "))


def mentions_total(label: str) -> bool:
    """Whether the label has a word for a sum or an average, which may stand between sections."""
    return bool(re.search(_TOTAL, label.lower()))


def is_detail(label: str) -> bool:
    """Whether the whole label names something known about an item or judge, such as its title."""
    return bool(re.fullmatch(_DETAIL, words(label)))


def mentions_detail(label: str) -> bool:
    """Whether the label ends in such a name, as 'Judge 1 comments' and 'Submission date' do."""
    return bool(re.search(_ENDS_IN_DETAIL, words(label)))


def is_criterion(label: str) -> bool:
    """Whether the label names a usual criterion."""
    return bool(re.search(_CRITERION, words(label)))


def is_split_name(first: str, last: str) -> bool:
    """Whether two headings are those of a first and a last name."""
    return words(last).endswith("name") and meaning(f"{first} + {last}") == (Role.ITEM, 5)


def names_a_judge(label: str, *, spelt_out: bool = False) -> bool:
    """Whether the label is like 'Judge Kim', 'Dr Lee' or, unless `spelt_out`, 'J1'."""
    text = words(label)
    return bool(re.fullmatch(_A_JUDGE, text) or (not spelt_out and re.fullmatch(r"[jr] \d+", text)))


def is_numbered_judge(label: str) -> bool:
    """Whether the label is like 'Judge 1', 'Reviewer B' or 'J1'."""
    return bool(re.fullmatch(rf"{_JUDGES} (?:# )?(?:\d+|[a-z])|[jr] \d+", words(label)))


def mentions_judge(label: str) -> bool:
    """Whether the label names a judge or has a word for one, as 'Head judge' and 'Chair' do."""
    either = rf"\b(?:{_JUDGES}|{_LIKE_JUDGES}|guest|audience|public)\b"
    return names_a_judge(label) or bool(re.search(either, words(label)))


def may_be_person(label: str) -> bool:
    """Whether the label names a detail or a person, as 'Price' and 'Kim, Leeds University' do."""
    affiliated = ".+ (?:school|university|institution|department|city)"
    return bool(re.fullmatch(rf"{_ALSO_SURNAMES}|song|{affiliated}", words(label)))


def names_an_item(label: str) -> bool:
    """Whether the label is like 'Team Otter', 'P07' or 'C'."""
    return bool(re.fullmatch(_AN_ITEM, words(label)))


_BRACKETS = r"(?s)(.*)(?:\[(.+)\]|\(([^\[\]]+)\))"
_SUMMARY = rf"(?:(?:{_SUMMARIES}|{_WITH_SUMMARIES})s? )+"
_STATISTIC = (
    rf"(?:^| ){_SUMMARIES}s? |^(?:max|min|z|n|no|number|#) (?:of )?{_WITH_SUMMARIES}s? "
    rf"|out of $|^(?:ave|suma) (?:{_WITH_SUMMARIES}s? )*$"
)
_TOTAL = (
    r"total|(?<![a-z])(?:sum|average|avg|mean|median|gesamt|moyenne|promedio|media)|schnitt|[σ∑ø]"
)
_DETAIL = (
    rf"(?:(?:{_ITEMS}|{_JUDGES}) )?(?:{_DETAILS}s?|{_ID}|{_ALSO_SURNAMES})"
    r"|unnamed \d+|reviews|votes|years (?:of )?experience"
)
_ENDS_IN_DETAIL = rf"(?:^| ){_DETAILS}s?$|. no$|^(?:comment|note|remark|feedback)s? "
BEFORE_CRITERION = rf"(?i)\s(?={_CRITERIA}\b)"
_CRITERION = rf"\b{_CRITERIA}\b"
_A_JUDGE = rf"(?:{_JUDGES}|dr|prof|mr|mrs|ms) .+"
_AN_ITEM = rf"{_ITEMS} .+|[ipet] \d+|[a-z]"
