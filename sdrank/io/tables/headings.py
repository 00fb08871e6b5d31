"""What the usual headings suggest. Each is a hint, which the table's structure must bear out."""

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
    dish startup company idea object alternative assessee evaluatee reviewee ratee beitrag projekt
    teilnehmer kandidat candidat projet equipe equipo proyecto candidato projeto progetto inzending
    bidrag участник проект 作品 选手""")
_JUDGES = _any("""judge reviewer rater referee juror jury_member grader marker assessor evaluator
    examiner scorer panelist panellist adjudicator annotator voter critic taster listener
    interviewer pc_member committee_member richter gutachter bewerter juge evaluateur juez jurado
    evaluador giudice jurylid avaliador revisor valutatore beoordelaar domare dommer jurymitglied
    steward судья 评委 審査員""")
_LIKE_ITEMS = _any("entries speaker presenter article work act")
_LIKE_JUDGES = _any(
    "member user jury expert reader respondent worker observer signature chair coder"
)
_PEOPLE = _any("student participant player subject group model")
_ID = _any("id no nr num number code #")
_MAIL = "e ?mail(?: addresse?| adresse)?"
_NAME = f"(?:name|title|{_MAIL})"
_ASKING = _any("""what which who is are you your the of please select enter choose full judging
    scoring reviewing rating evaluating being judged scored reviewed anonymous anon""")
_SCORES = _any("""score rating mark point pts merit evaluation recommendation punkte bewertung
    puntuacion puntaje pontuacao punteggio poang оценка балл 分数 评分""")
_WHOLE = _any("overall total final weighted raw review reviewer judge your")
_TOTALS = _any("""total subtotal sum average avg mean median summe gesamt mittelwert durchschnitt
    schnitt moyenne somme promedio media totale totaal gemiddelde σ ∑ ø""")
_STATISTICS = _any("""rank ranking place placing placement position pos std stdev stddev stdevp
    deviation variance var spread count overall final result percent percentage percentile pct
    maximum minimum highest lowest weighted normalised normalized adjusted trimmed aggregate
    combined consensus standing tot platz rang classement st_dev standard_dev range diff possible
    ergebnis resultat resultado posicion puesto %""")
_WITH_SUMMARIES = _any("""score rating mark point pts judge review reviewer vote item entry entries
    team paper project grand standard st of per by all the out row column col max min
    ave suma dev z s n no num number # given across each for from""")
_COMMENTS = _any("comment note remark feedback kommentar commentaire comentario")
_GROUPINGS = _any("""category categories track division class section event school university
    institution affiliation country kategorie klasse classe""")
_DETAILS = _any("""title name group description abstract author city email mail phone date time
    timestamp duration year age gender status decision award prize room table session round heat
    order slot bib weight confidence expertise version fee budget amount cost zip postcode url
    level index unnamed bonus penalty titel titre grade seed department size length pages members
    experience price booth lane day flight truth funded nummer startnummer tisch raum jahr
    numero""")
_CRITERIA = _any("""originality novelty creativity innovation execution presentation clarity quality
    impact relevance significance feasibility technical technique design content delivery style
    soundness method methodology taste appearance artistry artistic difficulty usability
    functionality pitch criterion criteria""")


class Role(Enum):
    """What a column of a long table holds."""

    ITEM = "item"
    JUDGE = "judge"
    NAME = "name"
    """Names that may be the items' or the judges'."""
    SCORE = "score"
    RANK = "rank"
    WEIGHT = "weight"
    ROUND = "round"
    CRITERION = "criterion"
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
    (Role.JUDGE, 2, rf"{_JUDGES}(?: s)? ?(?:{_ID}|{_NAME}|initials)"),
    (Role.JUDGE, 2, "(?:rated|scored|reviewed|judged|graded|marked) by"),
    (Role.ITEM, 3, rf"{_ITEMS}s|{_LIKE_ITEMS}s? ?(?:{_ID}|name)?"),
    (Role.JUDGE, 3, rf"{_JUDGES}s|{_LIKE_JUDGES}s? ?(?:name)?|{_MAIL}"),
    (Role.JUDGE, 4, rf"{_LIKE_JUDGES} ?{_ID}"),
    (Role.ITEM, 4, "title|titel|titre"),
    (Role.NAME, 4, rf"{_PEOPLE}s? ?(?:{_ID}|name)?"),
    (Role.NAME, 5, "name|nom|nombre"),
    (Role.NAME, 6, _ID),
    (Role.SCORE, 1, rf"(?:{_WHOLE} ?)*{_SCORES}s?(?: given)?|overall|total|ove ?mer"),
    (Role.SCORE, 2, rf"{_TOTALS}(?: {_SCORES})?"),
    (Role.RANK, 0, "rank|ranking|place|placing|position|preference|rang|platz|classement"),
    (Role.WEIGHT, 0, "weight"),
    (
        Role.ROUND,
        0,
        rf"(?:judging |review )?(?:round|stage|phase|runde|ronde|ronda)(?: {_ID}| name)?",
    ),
    (
        Role.CRITERION,
        0,
        rf"(?:criterion|criteria|aspect|dimension|kriterium|critere)(?: {_ID}| name)?",
    ),
    (Role.ITEM_GROUP, 0, rf"{_ITEMS} ?group"),
    (Role.JUDGE_GROUP, 0, rf"{_JUDGES} ?group"),
    (Role.BETTER, 0, rf"(?:better|winner|winning|preferred|chosen|above)(?: {_ITEMS})?"),
    (Role.WORSE, 0, rf"(?:worse|loser|losing|rejected|over|below)(?: {_ITEMS})?"),
    (Role.MARGIN, 0, "margin|by|difference|by how much"),
]
_EXACT = {role.value: role for role in Role if role is not Role.NAME}
_BRACKETS = r"(?s)(.*)(?:\[(.+)\]|\(([^\[\]]+)\))"
_MAXIMUM = (
    r"(?i)(?:[(\[]\s*(?:out of|max(?:imum)?[.:]?|/|[01]\s*(?:-|–|to))?|/|\bout of)"
    r"\s*(\d+(?:\.\d+)?)\s*(?:pts?\.?|points?|marks?)?(?: max)?\s*[)\]]?$"
)
_SUMMARY_WORD = f"(?:{_TOTALS}|{_STATISTICS})s?"
_DETAIL_WORD = f"(?:{_DETAILS}|{_GROUPINGS}|{_COMMENTS}|{_ID})s?"
BEFORE_CRITERION = rf"(?i)\s(?={_CRITERIA}\b)"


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
    if heading in _EXACT:
        return Meaning(_EXACT[heading])
    text = words(heading)
    if text in ("item", "judge", "score", "item group", "judge group"):
        return Meaning(Role(text.replace(" ", "_")))
    if text.endswith(("your name", "your full name")):
        return Meaning(Role.JUDGE, 2)
    asked = re.sub(rf"^(?:{_ASKING} )+|(?<=\w)(?: {_ASKING})+$", "", text)
    for role, doubt, pattern in _MEANINGS:
        if re.fullmatch(pattern, text) or re.fullmatch(pattern, asked):
            # "Poster (10)" is a criterion that is worth ten points.
            return (
                Meaning(None) if role is Role.ITEM and maximum_in(heading) else Meaning(role, doubt)
            )
    return Meaning(None)


def bracketed(headings: Sequence[str]) -> dict[str, str]:
    """The names in headings that differ only in their brackets, as a form's 'Rate [Otter]' do."""
    stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for heading in headings:
        if found := re.fullmatch(_BRACKETS, heading[:1000]):
            stems[found[1]][heading] = (found[2] or found[3]).strip() or heading
    return {key: name for names in stems.values() if len(names) > 1 for key, name in names.items()}


def maximum_in(heading: str) -> float | None:
    """The 50 of 'Method (50)', 'Method /50' or 'Method (out of 50 points)'."""
    found = re.search(_MAXIMUM, unicodedata.normalize("NFKC", heading[-60:]))
    return float(found[1]) or None if found else None


def is_summary(label: str) -> bool:
    """Whether the whole label names a statistic: 'Total score' does, and 'Total Recall' not."""
    text = words(label) + " "
    counts = rf"(?:max|min|z|n|no|num|number|#) (?:of )?{_WITH_SUMMARIES}s? |out of |ave "
    whole = re.fullmatch(rf"(?:(?:{_SUMMARY_WORD}|{_WITH_SUMMARIES}s?) )+", text)
    return bool(whole and (mentions_summary(label) or re.match(counts, text)))


def mentions_summary(label: str) -> bool:
    """Whether any word of the label names a statistic."""
    return bool(re.search(rf"(?:^| ){_SUMMARY_WORD}(?: |$)", words(label)))


def mentions_total(label: str) -> bool:
    """Whether any word of the label names a sum or an average."""
    return bool(re.search(rf"(?:^| ){_TOTALS}s?(?: |$)", words(label)))


def is_detail(label: str) -> bool:
    """Whether the whole label names something known about an item or judge, such as its title."""
    owner = f"(?:{_ITEMS}|{_JUDGES}|{_PEOPLE}|review|years(?: of)?)"
    pattern = rf"(?:{owner} )?{_DETAIL_WORD}(?: {_ID})?|unnamed \d+|{_JUDGES}s|reviews|votes"
    return bool(re.fullmatch(pattern, words(label)))


def mentions_detail(label: str) -> bool:
    """Whether any word of the label names such a thing, as in 'Sale price' and 'Mia Round'."""
    return bool(re.search(rf"(?:^| ){_DETAIL_WORD}(?: |$)", words(label)))


def may_be_person(label: str) -> bool:
    """Whether the label is a statistic or a detail, and also a name or a person's initials."""
    return bool(re.fullmatch("max|min|n|sd|mark|price|booth|lane|day|song", words(label)))


def is_comment(label: str) -> bool:
    """Whether the label has a word for comments."""
    return bool(re.search(rf"(?:^| ){_COMMENTS}s?(?: |$)", words(label)))


def is_confidence(label: str) -> bool:
    """Whether the label asks how sure a judge is, as HotCRP's RevExp and RevCon do."""
    return bool(re.search("confiden(ce|t)s?\\b|expertise|familiar|^rev ?(exp|con)", words(label)))


def is_grouping(label: str) -> bool:
    """Whether the label names a set of items, such as a track or a school."""
    return bool(re.fullmatch(f"(?:{_ITEMS} )?{_GROUPINGS}(?: name)?", words(label)))


def is_id(label: str) -> bool:
    """Whether the label ends in a word for a number that identifies, as 'Paper ID' does."""
    return bool(re.search(rf"(?:^| )(?:{_ID}|pid)$", words(label)))


def is_criterion(label: str) -> bool:
    """Whether the label names a usual criterion, or states a maximum."""
    return bool(re.search(rf"\b{_CRITERIA}\b", words(label)) or maximum_in(label))


def is_split_name(first: str, last: str) -> bool:
    """Whether two headings are those of a first and a last name."""
    both = f"{words(first)} + {words(last)}"
    return bool(re.fullmatch(r"(.*)(?:first|given) ?name \+ \1(?:last|family|sur) ?name", both))


def names_a_judge(label: str, *, spelt_out: bool = False) -> bool:
    """Whether the label is like 'Judge Kim', 'Dr Lee' or, unless `spelt_out`, 'J1'."""
    short = "" if spelt_out else r"|[jr] \d+"
    return bool(re.fullmatch(rf"(?:{_JUDGES}|dr|prof|mr|mrs|ms) .+{short}", words(label)))


def is_numbered(label: str) -> bool:
    """Whether the label is like 'Judge 1', 'Team B', 'J1' or '12'."""
    return bool(
        re.fullmatch(rf"(?:[^\W\d]+ )?(?:# )?\d+|(?:{_JUDGES}|{_ITEMS}) [a-z]", words(label))
    )


def mentions_judge(label: str) -> bool:
    """Whether the label names a judge or has a word for one, as 'Head judge' and 'Chair' do."""
    either = rf"\b(?:{_JUDGES}|{_LIKE_JUDGES}|guest|audience|public)$"
    return names_a_judge(label) or bool(re.search(either, words(label)))


def names_an_item(label: str) -> bool:
    """Whether the label is like 'Team Otter' or 'P07'."""
    return bool(re.fullmatch(rf"{_ITEMS} .+|[ipet] \d+", words(label)))
