"""Small files that have a plausible reading besides the true one."""

import pandas as pd
import pytest

import sdrank
from sdrank.data.errors import InputError
from sdrank.io.reading import read_ratings

T = "3/14/2026 10:0"


def means(ratings):
    return dict(zip(ratings.items, ratings.means.tolist(), strict=True))


def winners(ratings):
    table = sdrank.solve(ratings).table
    return table["item"][table["rank"] == 1].tolist()


def offered(source, **options):
    """The ratings of each reading that the refusal offers, or the error that it ends in."""
    with pytest.raises(InputError) as refusal:
        read_ratings(source, **options)
    for offer in refusal.value.offers:
        try:
            yield read_ratings(source, **{**options, **offer.options})
        except InputError:
            continue


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Team,Judge,Design,Impact|A,Kim,9,7|B,Kim,4,6|A,Lee,9,5|B,Lee,4,8", {"A": 7.5, "B": 5.5}),
        (f"Timestamp,Team,Rate [A],Rate [B]|{T}1,Red,8,5|{T}2,Blue,7,6", {"A": 7.5, "B": 5.5}),
        (f"Timestamp,A,B,Favourite|{T}1,8,5,A|{T}2,7,6,B|{T}3,6,4,A", {"A": 7, "B": 5}),
        (f"Timestamp,Rate [A],Rate [B]|{T}1,Good,Poor|{T}2,Excellent,Fair", {"A": 3.5, "B": 1.5}),
        (
            "Paper,Reviewer,Decision,Minutes|A,Kim,accept,3|B,Kim,reject,4|A,Lee,accept,2|B,Lee,reject,5",
            {"A": 2, "B": 1},
        ),
        ("Entry,Kim,Lee,Average|A,8,7,7.5|B,5,6,5.5|Average,3,9,", {"A": 7.5, "B": 5.5}),
        ("Team,Judge,Score|A,Kim,8|B,Kim,5|A,Lee,7|B,Lee,6|Average,All,6", {"A": 7.5, "B": 5.5}),
        (f"Time,Judge,Team,Rate [A],Rate [B]|{T}1,Kim,X,8,5|{T}2,Lee,X,7,6", {"A": 7.5, "B": 5.5}),
        (
            "Judge,Panel,Team,Design,Impact|Kim,1,A,8,7|Lee,2,A,9,6|Kim,1,B,5,4|Lee,2,B,6,7",
            {"A": 7.5, "B": 5.5},
        ),
        (
            "Booth,Team,Judge,Score|1,A,Kim,9|2,A,Lee,3|3,B,Kim,7|3,B,Lee,6",
            {"A / 1": 9, "A / 2": 3, "B / 3": 6.5},
        ),
        ("Entry,Kim,Lee,Price|A,8,7,5|B,5,6,7", {"A": 7.5, "B": 5.5}),
        (
            "Entry,Judge,Score,Event|Otto,Kim,9,X|Hera,Kim,7,X|Otto,Lee,3,Y|Nia,Lee,5,Y",
            {"Hera": 7, "Nia": 5, "Otto (X)": 9, "Otto (Y)": 3},
        ),
    ],
)
def test_the_true_reading_is_offered(text, expected, saved):
    assert expected in map(means, offered(saved(text)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Team rated,Your team,Score|A,Kim,8|A,Lee,7|B,Kim,5|B,Lee,6", {}),
        (f"Timestamp,Your name,Your team,Rate [A],Rate [B]|{T}1,Kim,X,8,5|{T}2,Lee,Y,7,6", {}),
        ("Horse,Judge,Result|A,Kim,8|A,Lee,7|B,Kim,5|B,Lee,6", {}),
        ("Judge,Entry,Score|Kim,A,8|Kim,B,5|Kim,Average,6.5|Lee,A,7|Lee,B,6|Lee,Total,13", {}),
        ("Entry,Kim,Lee,Snitt|A,8,7,7.5|B,5,6,5.5|Snitt,6.5,6.5,6.5", {}),
        ("Judge,Kim,Lee|Entry,,|A,8,7|B,5,6", {}),
        ("Entry,Ann Lee,Sam Notes|A,8,7|B,5,6", {}),
        ("Entry,Kim,Lee,Average|A,8,7,75|B,5,6,55", {}),
        ("Student,Marker (1st),Marker (2nd)|A,8,7|B,5,6", {"layout": "items-in-rows"}),
        ("Paper,First,Second,Judge,Score|A,Al,Bo,Kim,7.5|B,Cy,Di,Kim,5.5", {}),
        (f"Time,Judge,Rate [A],Rate [B],1st choice,2nd choice|{T}1,Kim,7.5,5.5,A,B", {}),
        ("Team,Judge,Division,Score|A,Kim,X,8|A,Lee,Y,7|B,Kim,X,5|B,Lee,Y,6", {}),
        ("Team,Class,Judge,Stars|A,A,Kim,8|A,A,Lee,7|B,B,Kim,5|B,B,Lee,6", {}),
        ("Judge,Panel,Team,X (10),Y (10)|Kim,1,A,8,7|Lee,2,A,9,6|Kim,1,B,5,4|Lee,2,B,6,7", {}),
        ("Team,Judge,Wit,Grit,Total|A,Kim,4,3.5,7.5|B,Kim,2,3.5,5.5|B,Lee,9,,", {}),
        ("Team,Judge,Wit,Grit,Total|A,Kim,8,8,8|A,Lee,6,8,7|B,Kim,5,5,5|B,Lee,4,8,", {}),
        (f"Time,Judge,Rate [A],Rate [B],Anything else?|{T}1,Kim,8,5,|{T}2,Lee,7,6,", {}),
        ("Team,Judge,Score|A,Kim,8|B,Kim,5|A,Lee,7|B,Lee,6|Average,,6.5", {}),
        ("Entry,Kim,Lee,Mark Price|A,8,7,7.5|B,5,7,4.5", {}),
        ("Paper,Scores|A,8;7|B,5;6", {}),
        ("Team,Judge,Wit,Grit,Total|A,Kim,4,4,8|A,Lee,3,4,|B,Kim,2,3,5|B,Lee,3,3,6", {}),
        ("Team,Judge,Wit,Grit|A,Kim,8,7|B,Kim,5,8|A,Lee,7,6|B,Lee,6,8", {"score": "Wit"}),
        (
            "Judge,Team,Score,Time|Kim,A,7.5,13:00|Kim,A,2,9:00|Kim,B,5.5,9:10",
            {"duplicates": "last"},
        ),
        ("Team,Criterion,Kim,Lee|A,X,9,7|A,Y,6,6|B,X,6,6|B,Y,4,4", {"score": ["X=3", "Y"]}),
    ],
)
def test_read_as_meant(text, options, read):
    assert means(read(text, **options)) == {"A": 7.5, "B": 5.5}


@pytest.mark.parametrize(
    ("text", "words", "options"),
    [
        ("Paper,Assigned,Completed,Average|A,3,2,7.5|B,3,3,5.5|C,4,2,1", "each review", {}),
        ("Task,Judge,img_a,img_b,q_a,q_b|1,W1,x,y,4,2|2,W2,y,z,1,5|3,W3,z,x,4,3", "several", {}),
        ("Task,Worker,clip1,clip2,q1,q2|T1,W1,x,y,4,2|T2,W2,y,z,1,5|T3,W3,z,x,4,3", "several", {}),
        ("Team,Judge,a,b,Weighted score|A,K,8,6,7.5|A,L,4,8,|B,K,4,8,5", "line 3.*blank", {}),
        ("Team,Judge,a,b|A,Kim,9,7", "one total", {"score": ["a", "b"], "part": "a"}),
        ("judge,item_a,item_b,winner|Kim,X,Y,1", "'winner': '1' is neither", {}),
    ],
)
def test_refused_for_its_cause(text, words, options, read):
    with pytest.raises(InputError, match=words):
        read(text, **options)


@pytest.mark.parametrize(
    "text",
    [
        "Entry,Kim,Lee|A,1st,1st|B,2nd,3rd|C,3rd,2nd",
        "Entry,Judge,Result|A,Kim,1st|B,Kim,2nd|A,Lee,1st|B,Lee,2nd",
        "Voter,First,Second,Third|Kim,A,B,C|Lee,A,C,B",
        f"Timestamp,Order them [1st],Order them [2nd]|{T}1,A,B|{T}2,A,C",
        "judge,left,right,choice|Kim,A,B,left|Lee,B,C,right|Lee,A,C,left",
    ],
)
def test_places_are_not_scores(text, read):
    assert winners(read(text)) == ["A"]


def test_numbers_that_may_be_places_are_asked_about(saved):
    path = saved("Entry,Kim,Lee,Ann|A,1,1,2|B,2,3,1|C,3,2,3|D,4,4,4")
    assert list(map(winners, offered(path))) == [["A"], ["D"]]


@pytest.mark.parametrize("column", ["round", "Session"])
def test_parallel_heats_are_one_round(column, read):
    rows = "A,Kim,8,Heat 1|B,Kim,7,Heat 1|C,Kim,9,Heat 2|D,Kim,3,Heat 2|A,Lee,5,Final|C,Lee,6,Final"
    ratings = read(f"item,judge,score,{column}|{rows}", rounds="knockout")
    assert sdrank.solve(ratings).table["item"].tolist() == ["C", "A", "B", "D"]


@pytest.mark.parametrize("names", [("1/2 final", "Final"), ("Final 8", "Final 4")])
def test_a_number_in_a_round_may_be_its_size(names, read):
    text = "item,judge,score,round|A,Kim,9,{0}|B,Kim,8,{0}|C,Kim,7,{0}|A,Kim,2,{1}|B,Kim,5,{1}"
    assert winners(read(text.format(*names), rounds="knockout")) == ["B"]


@pytest.mark.parametrize(
    "names", [("heats", "final"), ("Vorrunde", "Finale"), ("Kim round 1", "Kim final")]
)
def test_files_whose_names_hold_rounds_are_not_pooled_unasked(names, saved):
    files = [saved("Entry,Score|A,9|B,8|C,7", f"{names[0]}.csv")]
    files.append(saved("Entry,Score|A,1|B,5", f"{names[1]}.csv"))
    assert next(offered(files)).reached.tolist() == [1, 1, 0]


def test_a_file_for_each_judge_or_item(saved, tmp_path):
    files = [saved("Beer,Score|A,8|B,5|Total,13", "Kim final.csv")]
    files.append(saved("Beer,Score|A,7|B,6|Total,13", "Lee final.csv"))
    assert means(next(offered(files))) == {"A": 7.5, "B": 5.5}
    files = [saved("Judge,Score|Kim,8|Lee,7", "A.csv"), saved("Judge,Score|Kim,5|Lee,6", "B.csv")]
    assert means(next(offered(files))) == {"A": 7.5, "B": 5.5}


def test_a_file_that_was_saved_twice_is_not_two_judges(saved, tmp_path):
    for name in ("Kim.csv", "Kim (1).csv", "Lee.csv"):
        saved("Entry,Score|A,8|B,5", name)
    with pytest.raises(InputError, match=r"copy of Kim\.csv"):
        read_ratings(tmp_path)
    assert list(read_ratings(tmp_path, ignore="Kim (1)").judges) == ["Kim", "Lee"]


def test_the_margins_of_a_pivot_table():
    long = pd.DataFrame({"item": [*"AABB"], "judge": ["Kim", "Lee"] * 2, "score": [8, 7, 5, 6]})
    wide = long.pivot_table("score", "item", "judge", margins=True)
    assert means(read_ratings(wide)) == {"A": 7.5, "B": 5.5}


def test_a_table_of_conflicts_is_read_as_it_is_meant(read, saved):
    text = "Entry,Kim,Lee|A,8,7|B,5,6"
    answers = saved("Reviewer,Paper,Conflict|Kim,A,yes|Lee,A,no", "conflicts.csv")
    assert read(text, conflicts=answers).conflicts == {("A", "Kim")}
    with pytest.raises(InputError, match="headings"):
        read(text, conflicts=saved("A,Kim|B,Lee", "conflicts.csv"))
