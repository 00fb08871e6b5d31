"""Each text is one way to save the same four scores, or one that must be refused."""

import pytest

from sdrank.data.errors import InputError
from sdrank.io.reading import read_tables
from sdrank.io.reading.reading import shortest

SCORES = {("Otter", "Kim"): 8, ("Otter", "Lee"): 7, ("Heron", "Kim"): 5, ("Heron", "Lee"): 3}
ROWS = "Otter,Kim,8|Otter,Lee,7|Heron,Kim,5|Heron,Lee,3"


def long(header, row):
    """A long table whose rows fill in {i}tem, {j}udge, {s}core and row {n}umber."""
    rows = enumerate(SCORES.items(), 1)
    return "|".join([header, *(row.format(i=i, j=j, s=s, n=n) for n, ((i, j), s) in rows)])


LONG = [
    f" ITEM , Judge,SCORE |{ROWS}",
    f"Spring Fair 2026||item,judge,score|{ROWS}",
    f"Spring Fair,,|Event:,Finals,|Year,2026,|,,|item,judge,score|{ROWS}|,,|Printed on Monday,,",
    f"# exported today|item,judge,score|{ROWS}|# end",
    f"item,judge,score|{ROWS}|Total,,23",
    f"item,judge,score|{ROWS}|Otter,Average,7.5|Heron Total,,8",
    f"item,judge,score|{ROWS}|Otter,Kim,8",
    "item,judge,score|Otter,Kim,8|Otter,Lee,7||item,judge,score|Heron,Kim,5|Heron,Lee,3",
    "item,judge,score|Otter,Kim,8|,Lee,7|Heron,Kim,5|,Lee,3",
    "item,judge,score|Otter,Kim,8|otter ,Lee,7|Heron,Kim,5|Heron,Lee,3|Otter,Lee,",
    f"Dish,Taster,Stars|{ROWS}",
    f"Project,Sommelier,Points|{ROWS}",
    f"Team Name,Judge's Name,Overall score (1-10)|{ROWS}",
    f"submission_id,reviewer_id,overall_rating|{ROWS}",
    f"Name,Judge,Mark|{ROWS}",
    f"Team,Name,Score|{ROWS}",
    f"movieId,userId,rating|{ROWS}",
    f"Projeto,Avaliador,Nota|{ROWS}",
    f"作品,评委,分数|{ROWS}",
    "Team,Judge,Taste,Total|Otter,Kim,8,15|Otter,Lee,7,15|Heron,Kim,5,8|Heron,Lee,3,8",
    "Team,Judge,Grade,Rank|Otter,Kim,8,1|Otter,Lee,7,1|Heron,Kim,5,2|Heron,Lee,3,2",
    long(
        "Paper ID,Reviewer,Q2 (Overall Rating - Value),Q3 (Confidence - Value)", "{i},{j},{s},{n}"
    ),
    f"Beitrag,Juror,Note|{ROWS}",
    long("sep=;|item;judge;score", "{i};{j};{s},0"),
    long("Fair, 2026|Hall 2, Leeds|item;judge;score", "{i};{j};{s},0"),
    long("item\tjudge\tscore", "{i}\t{j}\t{s}"),
    long("item judge score", "{i}  {j} {s}"),
    long('"item", "judge", "score"', '"{i}" , "{j}", "{s}"'),
    long(",item,judge,score,,", "{n},{i},{j},{s},,"),
    long("id,score,judge,item,year", "{n},{s},{j},{i},2026"),
    long("item,judge,score,rank", "{i},{j},{s},{n}"),
    long("item,judge,score", "{i},{j},{s}/10"),
    long("item,judge,score", "{i},{j},{s} - Fair"),
    long("item,judge,score", "{i},{j},{s}. Fair"),
    long("item,judge,score", "{i},{j},{s} Fair"),
    long("item,judge,score", "{i},{j},Fair (+{s})"),
    long("item,judge,score", "{i},{j},{s} points"),
    long("Total,Idea,Poster (10),Judge,Team", "{s},{n},0,{j},{i}"),
    long("Team,Judge,Originality,Execution,Total", "{i},{j},1,2,{s}"),
    long(
        "Timestamp,Email Address,Your name,Which team are you judging?,How good was it?,Comments",
        "3/14/2026 10:0{n}:00,{j}@example.org,{j},{i},{s},",
    ),
    long("Timestamp,Score,Judge,Team,Overall impression", "3/14/2026,0 / 0,{j},{i},{s}"),
    long("Name,Reviewer,Score,Weighted score", "{i},{j},{s},{n}"),
    long("Timestamp,Email Address,Project,Score", "3/14/2026 10:0{n}:00,{j},{i},{s}"),
    long("ID,Start time,Email,Name,Team,Rating", "{n},3/14/26 10:0{n},anonymous,{j},{i},{s}"),
    long(
        "paper,title,review,reviewername,email,Overall merit,Reviewer expertise,Paper summary",
        '{i},On {i}s,{n}A,{j},{j}@example.org,{s},2,"Good,|but long"',
    ),
    long(
        "id,forum,replyto,signatures,rating,confidence,soundness,presentation",
        "r{n},{i},{i},{j},{s}: fair,4: sure,3 good,2 fair",
    ),
    long(
        "review_id,paper_id,paper_title,reviewer,recommendation,confidence",
        "{n},{i},On {i}s,{j},{s}: fair,4",
    ),
    long(
        "#,submission #,member #,member name,number,version,text,scores,total score,"
        "reviewer first name,reviewer last name,reviewer email,reviewer person #,date,time",
        '{n},{i},m{j},{j},1,1,Fine,"Overall evaluation: {s}|Confidence: 3",{s},,,,,1/3/26,10:00',
    ),
    long(
        "Paper ID,Paper Title,Reviewer Name,Reviewer Email,Q3 (Overall rating)",
        "{i},{i}!,{j},{j}@x,{s}",
    ),
]

WIDE = [
    "Entry,Kim,Lee|Otter,8,7|Heron,5,3",
    "Judge,Otter,Heron|Kim,8,5|Lee,7,3",
    "Judge \\ Entry,Otter,Heron|Kim,8,5|Lee,7,3",
    "Entry/Judge,Kim,Lee|Otter,8,7|Heron,5,3",
    ",Kim,Lee,Total,Rank|Otter,8,7,15,1|Heron,5,3,8,2",
    "Results,,,|,,,|,Entry,Kim,Lee|,Otter,8,7|,Heron,5,3|,,,|,Scores are out of 10,,",
    "No.,Entry,Title,Category,Kim,Lee,Comments|1,Otter,1984,A,8,7,|2,Heron,Emma,B,5,3,ok",
    "Entry,Kim,Lee,Total /20,Avg.,Std Dev,Final Rank|Otter,8,7,15,7.5,0.7,1|Heron,5,3,8,4,1.4,2",
    "Entry,Kim,Lee,Sum,Min,Max,N|Otter,8,7,15,7,8,2|Heron,5,3,8,3,5,2",
    "Entry,Kim,Lee,Score|Otter,8,7,7.5|Heron,5,3,4",
    "Entry,Kim,Lee,Yht|Otter,8,7,15|Heron,5,3,8",
    "Entry,Kim total,Lee total,Grand total|Otter,8,7,15|Heron,5,3,8",
    "Entry,Score (Kim),Score (Lee),Total (raw),Total (%)|Otter,8,7,15,75|Heron,5,3,8,40",
    "Entry,Judge (Kim),Judge (Lee)|Otter,8,7|Heron,5,3",
    "Category,Dish,Kim,Lee|Soup,Otter,8,7|Soup,Heron,5,3",
    "#,Dish,Kim,Lee|1,Otter,8,7|2,Heron,5,3",
    "Entry,Kim,Lee|Weight,1,1|Max,10,10|Otter,8,7|Heron,5,3|Mean,6.5,5",
    "Entry,Kim,Lee,|Otter,8,7,7.5|Heron,5,3,4|,6.5,5,",
    "Entry,Table No,Grade,Kim,Lee,Range|Otter,1,7,8,7,1|Heron,2,8,5,3,2",
    "Entry,Kim,Lee|Otter,8,7|Heron,5,3|StDev,2.1,2.8|Min,5,3|Kim's average,6.5,",
    "Judge,Otter,Heron|Cooked by,Ann,Bo|Kim,8,5|Lee,7,3",
    "Entry,Kim,Lee,Judges|Otter,8,7,2|Heron,5,3,2",
    "Entry,Year,Table,Kim,Lee|Otter,2025,4,8,7|Heron,2026,9,5,3",
    "Entry,Contact email,Kim,Kim's comments,Lee|Otter,a@x,8,fine,7|Heron,b@x,5,3 typos,3",
    "Entry,Kim,Lee|Max points,10,10|Otter,8,7|Heron,5,3|Judge average,6.5,5|TOTAL:,13,10",
    "Reviewer,Otter,Heron,Mean|Title,Cuts,Flows,|Kim,8,5,6.5|Lee,7,3,5|Total,15,8,|Rank,1st,2nd,",
    "Judge,Otter,Heron,Count,Min,Max|Kim,8,5,2,5,8|Lee,7,3,2,3,7",
    "Entry,Kim,Lee|Max,10,10|Weight,1,1|Otter,8,7|Heron,5,3",
    "Judge,Otter,Heron|Category,A,B|Kim,8,5|Lee,7,3|Average,7.5,4|Comments,good,",
    "Timestamp,Your name,Rate each [Otter],Rate each [Heron]|3/14/2026,Kim,8,5|3/14/2026,Lee,7,3",
    "Timestamp,Name,Otter,Heron,Any comments?|3/14/2026,Kim,8,5,|3/14/2026,Lee,7,3,no",
    "Entry,Judges,,Total|,Kim,Lee,|Otter,8,7,15|Heron,5,3,8",
    ",Judges,,|Entry,Kim,Lee,Total|Otter,8,7,15|Heron,5,3,8",
    "Paper,Reviewer 1,Score 1,Reviewer 2,Score 2,Average|Otter,Kim,8,Lee,7,7.5|Heron,Lee,3,Kim,5,4",
    "Paper,Reviewer,Score,Reviewer,Score,Reviewer,Score|Otter,Kim,8,Lee,7,,|Heron,Lee,3,Kim,5,,",
    "Entry,Team size,Flight,Startnummer,Kim,Lee|Out of,,,,10,10|Otter,4,1,2,8,7|Heron,3,1,1,5,3",
    "Entry,Kim,Lee|Otter,8,7|Heron,5,3|Average,6.5,5|Signed by the chair,2026-03-01,",
    "Entry,Kim,Lee|Otter,8,7|Heron,5,3|* Lee left early,,|Note: out of 10,,",
    "Entry,Kim,Lee|Otter,8,7||Entry,Kim,Lee|Heron,5,3",
    "Entry,Kim score,Kim comment,Lee score,Lee comment|Otter,8,a,7,b|Heron,5,,3,",
]

CRITERIA = [
    "Entry,Kim - Design,Kim - Impact,Lee - Design,Lee - Impact|Otter,9,7,8,6|Heron,6,4,4,2",
    "Entry,Design (Kim),Impact (Kim),Design (Lee),Impact (Lee)|Otter,9,7,8,6|Heron,6,4,4,2",
    "Entry,Kim_Design,Kim_Impact,Lee_Design,Lee_Impact,Total|Otter,9,7,8,6,30|Heron,6,4,4,2,16",
    "Entry,Kim Design,Kim Impact,Kim Total,Lee Design,Lee Impact,Lee Total|Otter,9,7,16,8,6,14|"
    "Heron,6,4,10,4,2,6",
    "Entry,Kim,,Lee,|,Design,Impact,Design,Impact|Otter,9,7,8,6|Heron,6,4,4,2",
    "Fair,,,,|,Kim,,Lee,|Entry,Design,Impact,Design,Impact|Otter,9,7,8,6|Heron,6,4,4,2",
    ",Design,,Impact,,|Entry,Kim,Lee,Kim,Lee,Total|Otter,9,8,7,6,30|Heron,6,4,4,2,16",
    "Judge,Otter [Design],Otter [Impact],Heron [Design],Heron [Impact]|Kim,9,7,6,4|Lee,8,6,4,2",
]


@pytest.mark.parametrize("text", LONG + WIDE + CRITERIA)
def test_reads_without_options(text, read, cells):
    ratings = read(text)
    assert cells(ratings) == SCORES
    assert (list(ratings.items), list(ratings.judges)) == (["Heron", "Otter"], ["Kim", "Lee"])


@pytest.mark.parametrize("text", LONG + WIDE + CRITERIA)
def test_the_options_of_a_reading_state_it(text, saved, read, cells):
    (part,) = read_tables(saved(text), {})[1]
    assert cells(read(text, **shortest(part.reviews.reading.options))) == SCORES


@pytest.mark.parametrize("text", CRITERIA)
def test_weighs_the_criteria_of_a_wide_sheet(text, read, cells):
    ratings = read(text, score=["Design=3", "impact"])
    assert cells(ratings) == pytest.approx({cell: score + 0.5 for cell, score in SCORES.items()})


@pytest.mark.parametrize(
    ("text", "items", "judges"),
    [
        ("Entry,1,2,3|A,4,5,7|B,3,1,2", "A B", "1 2 3"),
        ("Spring Fair|Entry,101,205|1,4,5|2,3,1", "1 2", "101 205"),
        ("Entry,Judges,,|,1,2,3|A,4,5,7|B,3,1,2", "A B", "1 2 3"),
        ("Judge,1,2,3|Kim,4,5,7|Lee,3,1,2", "1 2 3", "Kim Lee"),
        (",J1,J2|Otter,4,5|Heron,3,1", "Heron Otter", "J1 J2"),
        (",Otter,Heron|Judge1,4,5|Judge2,3,1", "Heron Otter", "Judge1 Judge2"),
        ("Entry,Kim,Lee,Max|A,8,9,8|B,5,7,6", "A B", "Kim Lee Max"),
        ("Entry,Kim,Mark,Grant|A,8,9,8|B,5,7,6", "A B", "Grant Kim Mark"),
        (
            "Film,J1,J2|Total_Recall,4,5|Mean_Girls,3,1|Max,1,1",
            "Max Mean_Girls Total_Recall",
            "J1 J2",
        ),
        ("Judge,NO,SE,NA|Kim,4,5,3|Lee,3,1,8", "NA NO SE", "Kim Lee"),
        ("Entry,AL-A,AL-B,AM-A,AM-B|A,1,2,3,4|B,4,3,1,1", "A B", "AL-A AL-B AM-A AM-B"),
        ("Entry,J1_a,J1_b,J2_a,J2_b|A,1,2,3,4|B,4,3,1,1", "A B", "J1 J2"),
        ("item,judge,score|3-Apr,1/2,4|2026-03-01,1e5,5", "2026-03-01 3-Apr", "1/2 1e5"),
        ("item,judge,score|Total,Kim,4|item,Kim,5|C,,|,Lee,", "C Total item", "Kim Lee"),
        (
            "Entry,Kim,Lee,Sija|A,4,5,3|B,3,2,4|C,9,9,1|D,2,1,5|E,1,1,6|F,7,8,2",
            "A B C D E F",
            "Kim Lee",
        ),
        ("Entry,J1Design,J1Impact,J2Design,J2Impact,J3Design|A,4,1,5,2,1", "A", "J1 J2 J3"),
        ("Entry,Dev,Suma_Rao,Ann_Dey|A,8,9,8|B,5,7,6", "A B", "Ann_Dey Dev Suma_Rao"),
        ("Entry,Kim,Price,Lee|A,8,9,8|B,5,7,6|C,2,3,1", "A B C", "Kim Lee Price"),
        ("Judge,Otter,Seed,Wren|Kim,4,5,3|Lee,3,1,8", "Otter Seed Wren", "Kim Lee"),
        ("Entry,J1,J2|A,4,5|B,1,1|Mean_Girls,9,9", "A B Mean_Girls", "J1 J2"),
        (
            "Entry,J1,J2|A,4,5|B,3,1|Junior mean,3.5,3|C,9,9|D,1,2|Senior total,10,11",
            "A B C D",
            "J1 J2",
        ),
        ("ID,Title,Judge,Score|1,Ice,X,4|1,Ice,Y,5|2,Ice,Z,3|3,Sun,X,1", "1 2 3", "X Y Z"),
        ("Entry,J1|A,4|B,5", "A B", "J1"),
        ("Entry,Kim,Lee,Rank|A,7,8,2|B,5,6,3|C,9,8,1", "A B C", "Kim Lee"),
        ("Timestamp,Name,A,B|1/1/26,Kim,1,2|1/1/26,Lee,3,1|1/1/26,Kim,1,2", "A B", "Kim Lee"),
        ("Entry,J1,J2,J3|A,4,4,4|B,5,5,5|C,1,1,1", "A B C", "J1 J2 J3"),
    ],
)
def test_tells_names_from_everything_else(text, items, judges, read):
    ratings = read(text)
    assert (list(ratings.items), list(ratings.judges)) == (items.split(), judges.split())


@pytest.mark.parametrize(
    ("text", "words", "options"),
    [
        (",Kim,Lee|Otter,8,7|Heron,5,3", "layout=", {"layout": "items-in-rows"}),
        ("Pumpkin,Kim,Lee|Otter,8,7|Heron,5,3", "layout=", {"layout": "items-in-rows"}),
        ("Name,Otter,Heron|Kim,8,5|Lee,7,3", "layout=", {"layout": "judges-in-rows"}),
        (",Otter,Heron|Kim,8,5|Lee,7,3", "layout=", {"layout": "judges-in-rows"}),
        (
            long("Team,Judge,Stars,Position", "{i},{j},{s},{n}"),
            "score='Stars'",
            {"score": "Stars"},
        ),
        (f"foo,bar,baz|{ROWS}", "item=", {"item": "foo", "judge": "bar"}),
        (long("Team,Judge,Wit,Grit", "{i},{j},{s},{n}{s}"), "score='Wit'", {"score": "Wit"}),
        (long("Team,Poster,Judge,Score", "{i},p{n},{j},{s}"), "item=", {"item": "Team"}),
        (
            f"item,judge,score|Otter,Kim,1|{ROWS}",
            "line 2.*line 3.*duplicates=",
            {"duplicates": "last"},
        ),
        (
            "item,judge,score|Otter,Kim,9|Otter,Lee,7|Heron,Kim,5|Heron,Lee,3|Otter,Kim,7",
            "duplicates='mean'",
            {"duplicates": "mean"},
        ),
        ("Entry,Kim,Lee,Ann|Otter,8,7,x|Heron,5,3,0", "line 2.*'Ann'", {"missing": ["X", 0]}),
        ("Entry,Kim,Lee,Max|Otter,8,7,8|Heron,5,3,5", "ignore='Max'", {"ignore": "Max"}),
        ("Entry,Kim,Lee,Keskiarvo|Otter,8,7,7.5|Heron,5,3,4", "ignore=", {"ignore": "keskiarvo"}),
        (
            "Entry,Kim,Lee,Pin|Otter,8,7,4411|Heron,5,3,5120|Mole,,,1200",
            "ignore='Pin'",
            {"score": ["Kim", "Lee"]},
        ),
        (
            "Entry,Kim: Wit,Kim: Grit,Lee: Wit,Lee: Grit|Otter,8,1,7,1|Heron,5,1,3,1",
            "score=",
            {"score": "Wit"},
        ),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(text, words, options, read, cells):
    with pytest.raises(InputError, match=f"(?s){words}"):
        read(text, **{**options, "missing": ()} if "missing" in options else {})
    assert cells(read(text, **options)) == SCORES


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("item,judge,score", "no scores"),
        ("item,judge,score|A,Kim,|B,Kim,n/a", "no scores"),
        (ROWS, "headings"),
        ("Otter,8,7,9|Heron,5,3,4", "headings"),
        ("Project,Table,Members,Stars|A,1,4,5|B,2,3,4|C,3,4,2", "no judge column"),
        ("Paper,Avg score,Num reviews,Min,Max|1,4.5,2,4,5|2,3,3,1,5", "no score column"),
        ("Diver,Dive,Judge,Score|O,1,Kim,8|O,2,Kim,7|H,1,Kim,6|H,2,Kim,5", "item=.'Diver', 'Dive'"),
        ("item,score|A,4|A,5|B,3", "judge="),
        ("student,lecturer,rating|s1,l1,4|s1,l2,3|s2,l1,1", "judge="),
        ("Kim,Lee,Ann|7,8,9|4,5,6", "item="),
        ("item,judge|A,Kim|B,Kim", "score="),
        ("item,judge,score,score|A,Kim,1,2", "score='#3'"),
        ("Team,Originality,Execution|A,4,5|B,3,2", "judge="),
        ("Entry,Otter,Heron|Judge 1,4,5|Judge 2,3,2", "layout="),
        ("item,judge,score|A,Kim,7,5|B,Kim,6", "line 2.*4 cells"),
        ('item,judge,score|A,Kim,7|"B,Kim,6|C,Kim,5', "line 3.*quotation"),
        ("item,judge,score|A,Kim,7|,Lee,6|B,Kim,5|B,Lee,4", "line 3.*no name"),
        ("Entry,J1,J2|A,4,5|,3,2|B,1,1", "line 3.*no name"),
        ("Entry,J1,,J3|A,4,5,1|B,3,2,9", "no heading"),
        ("Entry,J1,J1|A,4,5|B,3,2", "duplicates="),
        ("Entry,J1,J2|A,4,good|B,3,poor", "line 2, column 'J2'"),
        ("item,judge,score|A,Kim,7|a,Kim,6", "exact_names="),
        ("item,judge,score,item_group|A,Kim,7,x|A,Lee,6,y", "line 2.*line 3"),
        ('item,judge,score,note|A,Kim,7,"two|lines"|B,Kim,oops,', "line 4, column 'score'"),
        ("Entry,Kim,Lee|A,7,8||Entry,Ann,Raj|B,3,4", "line 4.*'Ann' heads another table"),
        (",J1,J2|A,7,8||,J3,J4|B,3,4|C,1,1|D,2,2|E,5,5", "line 4.*'J3' heads another table"),
        ("Entry,Kim,Lee,,Entry,Ann|A,7,8,,C,3|B,5,6,,D,2", "two columns headed 'Entry'"),
        ("Class,Entry,Judge,Score|Jam,1,Kim,7|Jam,2,Kim,5|Pie,1,Lee,3", "ignore='Class'"),
        ("item,judge,score|Li Na,Kim,7|Lina,Lee,6", "one name or two.*exact_names="),
        ("item,judge,score|Team 1 11,Kim,7|Team 11 1,Lee,6", "one name or two"),
        ('{"items": [1, 2]}', "scores.csv"),
    ],
)
def test_refuses_what_it_cannot_be_sure_of(text, words, read):
    with pytest.raises(InputError, match=f"(?s){words}"):
        read(text)


def test_names_what_it_left_out(read):
    ratings = read("Entry,Title,Kim,Lee,Ann,Total|A,Emma,8,7,,15|B,Ulysses,,,,|Average,,8,7,,")
    assert ratings.summary.endswith(
        "items in rows and judges in columns: 2 scores of 2 items by 3 judges, from 7 to 8; "
        "left out 'Title', 'Total', line 4 'Average'."
    )
    assert tuple(map(str, ratings.notices)) == (
        "Not counted as scores: 'Total', line 4 'Average'.",
        "Unrated, and so not ranked: B.",
        "Judges who gave no score: Ann.",
    )


def test_a_judge_is_not_dropped_for_a_surname(read):
    ratings = read("Entry,Ann Lee,Bo Sum,Jo Price,Panel Mean|A,8,7,9,8|B,5,6,6,5.67|C,3,4,2,3")
    assert list(ratings.judges) == ["Ann Lee", "Bo Sum", "Jo Price"]


def test_a_judge_called_rank_is_counted_or_offered(read):
    text = "Entry,Mark,Rank,Young,Page|A,7,8,7,6|B,5,6,6,5|C,9,8,9,9|D,4,5,3,4"
    with pytest.raises(InputError, match="'Rank' may be no item or judge") as refusal:
        read(text)
    judges = [list(read(text, **offer.options).judges) for offer in refusal.value.offers]
    assert judges[1] == ["Mark", "Page", "Rank", "Young"]


def test_an_ignored_row_is_no_summary(read):
    ratings = read("Film,J1,J2|Up,4,5|Cars,3,1|Total Recall,9,8", ignore="Cars")
    assert list(ratings.items) == ["Total Recall", "Up"]


def test_names_that_differ_only_in_case_or_spacing_are_one(read):
    ratings = read("item,judge,score|Team 1,A,4|team1,B,5|Sun Car,A,3|SunCar,B,1|Sun Car,C,2")
    assert dict(zip(ratings.items, ratings.means, strict=True)) == {"Sun Car": 2, "Team 1": 4.5}


def test_a_first_and_a_last_name_are_one_name(read):
    ratings = read("First name,Last name,J1,J2|Ann,Lee,4,5|Bo,Lee,3,2|Ann,Kim,1,1")
    assert list(ratings.items) == ["Ann Kim", "Ann Lee", "Bo Lee"]
    ratings = read("Judge first name,Judge last name,Team,Score|Al,X,A,4|Al,Y,A,2|Al,X,B,2")
    assert list(ratings.judges) == ["Al X", "Al Y"]
