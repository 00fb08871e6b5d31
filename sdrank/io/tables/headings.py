"""What the usual headings suggest. Each is a hint, which the table's structure must bear out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

Side = Literal["item", "judge"]
Role = (
    Literal[Side, "name", "score", "rank", "weight", "round", "criterion"]
    | Literal["item_group", "judge_group", "better", "worse", "margin"]
)
"""What a column holds. A `name` may be an item's or a judge's."""
SIDES: tuple[Side, Side] = ("item", "judge")
WEAK = 3
"""From this doubt on, a heading has its role only if the rest of the table agrees."""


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
_NAME = f"(?:(?:first ?|given ?)?name|title|{_MAIL})"
_ASKING = _any("""what which who is are you your the of please select enter choose full judging
    scoring reviewing rating evaluating being judged rated scored reviewed anonymous anon""")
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
_SUMMARY = f"(?:{_TOTALS}|{_STATISTICS})s?"
_DETAIL = f"(?:{_DETAILS}|{_GROUPINGS}|{_COMMENTS}|{_ID})s?"
_OWNER = f"(?:{_ITEMS}|{_JUDGES}|{_PEOPLE}|review|years(?: of)?)"
_ROUNDS = "(?:judging |review )?(?:round|stage|phase|runde|ronde|ronda)"
_MAXIMUM = (
    r"(?i)(?:[(\[]\s*(?:out of|max(?:imum)?[.:]?|/|[01]\s*(?:-|–|to))?|/|\bout of)"
    r"\s*(\d+(?:\.\d+)?)\s*(?:pts?\.?|points?|marks?)?(?: max)?\s*[)\]]?$"
)

# Among headings with one role, the least doubtful is the likeliest.
_MEANINGS: list[tuple[Role, int, str]] = [
    ("item", 1, rf"{_ITEMS} ?{_ID}?|{_ID} (?:of )?{_ITEMS}"),
    ("item", 2, rf"{_ITEMS}(?: s)? ?{_NAME}|{_NAME} of (?:the )?{_ITEMS}"),
    ("judge", 1, rf"{_JUDGES}(?:(?: s)? ?name)?|name of (?:the )?{_JUDGES}"),
    ("judge", 2, rf"{_JUDGES}(?: s)? ?(?:{_ID}|{_NAME}|initials)|.*your (?:full )?name"),
    ("judge", 2, "(?:rated|scored|reviewed|judged|graded|marked) by"),
    ("item", 3, rf"{_ITEMS}s|{_LIKE_ITEMS}s? ?(?:{_ID}|name)?"),
    ("judge", 3, rf"{_JUDGES}s|{_LIKE_JUDGES}s? ?(?:name)?"),
    ("judge", 4, rf"{_LIKE_JUDGES} ?{_ID}"),
    ("judge", 5, _MAIL),
    ("item", 4, "title|titel|titre"),
    ("name", 4, rf"{_PEOPLE}s? ?(?:{_ID}|{_NAME})?|(?:first ?|given ?)?name|nom|nombre"),
    ("name", 4, _ID),
    ("score", 1, rf"(?:{_WHOLE} ?)*{_SCORES}s?(?: given)?|overall|total|ove ?mer"),
    ("score", 2, rf"{_TOTALS}(?: {_SCORES})?"),
    ("rank", 1, "rank|ranking|place|placing|position|preference|rang|platz|classement"),
    ("weight", 1, "weight"),
    ("round", 1, rf"{_ROUNDS}(?: {_ID}| name)?"),
    ("criterion", 1, r"(?:criterion|criteria|aspect|dimension|kriterium|critere)(?: name| id)?"),
    ("item_group", 1, rf"{_ITEMS} ?group"),
    ("judge_group", 1, rf"{_JUDGES} ?group"),
    ("better", 1, rf"(?:better|winner|winning|preferred|chosen|above)(?: {_ITEMS})?"),
    ("worse", 1, rf"(?:worse|loser|losing|rejected|not chosen|over|below)(?: {_ITEMS})?"),
    ("margin", 1, "margin|by|difference|by how much"),
]
_OWN = {role.replace("_", " "): role for role, _, _ in _MEANINGS if role != "name"}


@lru_cache(maxsize=4096)
def words(heading: str) -> str:
    """The heading in lower-case words, without accents, brackets or a range such as 1-10."""
    text = re.sub(r"^Q\d+ \((.+?)(?: - Value)?\)$", r"\1", heading[:200])  # as CMT writes them
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    text = re.sub(r"(?<=.)[(\[].*?[)\]]|\d+ ?(-|–|to) ?\d+|(/|out of) ?\d+|^q?\d+[.:] ", " ", text)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[#%∑]", text))


@lru_cache(maxsize=4096)
def meaning(heading: str) -> tuple[Role | None, int]:
    """The role that a heading suggests, and its doubt, which is 0 for the role's own name."""
    text = words(heading)
    if text in _OWN:
        return _OWN[text], 0
    corner = re.split(r"[\\/↓]", heading)  # A corner such as 'Judge / Entry' names the rows first.
    if len(corner) == 2 and {meaning(part)[0] for part in corner} == set(SIDES):
        return meaning(corner[0])[0], 1
    asked = re.sub(rf"^(?:{_ASKING} )+|(?<=\w)(?: {_ASKING})+$", "", text)
    for role, doubt, pattern in _MEANINGS:
        if re.fullmatch(pattern, text) or re.fullmatch(pattern, asked):
            # "Poster (10)" is a criterion that is worth ten points, and "Your team" is a judge's.
            is_other = role == "item" and (maximum_in(heading) or text.startswith("your "))
            return (None, 0) if is_other else (role, doubt)
    return None, 0


def bracketed(headings: Sequence[str]) -> dict[str, str]:
    """The names in headings that differ only in their brackets, as a form's 'Rate [Otter]' do."""
    stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for heading in headings:
        if found := re.fullmatch(r"(?s)(.*)(?:\[(.+)\]|\(([^\[\]]+)\))", heading[:1000]):
            stems[found[1]][heading] = (found[2] or found[3]).strip() or heading
    return {key: name for names in stems.values() if len(names) > 1 for key, name in names.items()}


def maximum_in(heading: str) -> float | None:
    """The 50 of 'Method (50)', 'Method /50' or 'Method (out of 50 points)'."""
    found = re.search(_MAXIMUM, unicodedata.normalize("NFKC", heading[-60:]))
    return float(found[1]) or None if found else None


def round_in(label: str) -> str:
    """The round that a file, a sheet or a cell names, such as 'Round 2' or 'Semi-final'; or ''."""
    stages = r"(?:semi|quarter|grand)?\W?finale?s?|semis?|heats?|prelim\w*|qualif\w+"
    pattern = rf"(?i)\b(?:{_ROUNDS} ?\d+|(?:{stages})(?: ?\d\d?\b)?)\b"
    found = re.search(pattern, label.replace("_", " "))
    return found[0].strip(" -.") if found else ""


def _saying(pattern: str) -> Callable[[str], bool]:
    """A test of whether a label has these words."""
    return lambda label: bool(re.search(rf"(?:^| )(?:{pattern})(?: |$)", words(label)))


mentions_summary = _saying(_SUMMARY)
mentions_total = _saying(f"{_TOTALS}s?")
mentions_detail = _saying(_DETAIL)
mentions_criterion = _saying(_CRITERIA)
mentions_judge = _saying(f"{_JUDGES}|{_LIKE_JUDGES}|guest|audience|public|dr|prof|mrs?|ms")
is_comment = _saying(f"{_COMMENTS}s?")
is_confidence = _saying(r"confiden(ce|t)s?|expertise|familiar\w*|^rev ?(exp|con)\w*")
is_id = _saying(f"({_ID}|pid)$")
is_detail = _saying(rf"^(({_OWNER} )?{_DETAIL}( {_ID})?|unnamed \d+|{_JUDGES}s|reviews|votes)$")
is_grouping = _saying(f"^({_ITEMS} )?{_GROUPINGS}( name)?$")
is_standing = _saying("^(final |overall )?(rank|ranking|place)$")
is_numbered = _saying(rf"^(([^\W\d]+ )?(# )?\d+|({_JUDGES}|{_ITEMS}) [a-z])$")
_is_also_a_name = _saying("^(max|min|n|sd|mark|price|booth|lane|day|song|seed)$")
names_a_judge = _saying(rf"^(({_JUDGES}|dr|prof|mrs?|ms) .+|[jr] \d+)$")
names_an_item = _saying(rf"^({_ITEMS} .+|[ipet] \d+)$")
_is_of_summary_words = _saying(rf"^(({_SUMMARY}|{_WITH_SUMMARIES}s?)( |$))+$")
_is_count = _saying(rf"^((max|min|z|n|no|num|number|#) (of )?{_WITH_SUMMARIES}s?|out of|ave)")


def may_be_person(label: str) -> bool:
    """Whether the label is a statistic or a detail, and also a name or a person's initials."""
    return _is_also_a_name(label) or label == "NO"


def is_summary(label: str) -> bool:
    """Whether the whole label names a statistic: 'Total score' does, and 'Total Recall' not."""
    return _is_of_summary_words(label) and (mentions_summary(label) or _is_count(label))


def is_criterion(label: str) -> bool:
    """Whether the label names a usual criterion, or states a maximum."""
    return mentions_criterion(label) or bool(maximum_in(label))
