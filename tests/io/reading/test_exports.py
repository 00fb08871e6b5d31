"""Each known export, in the headings that its system writes."""

import pytest

from sdrank.data.errors import InputError

SCORES = {("Otter", "Kim"): 8, ("Otter", "Lee"): 7, ("Heron", "Kim"): 5, ("Heron", "Lee"): 3}


def rows(header, row):
    cells = enumerate(SCORES.items(), 1)
    return "|".join([header, *(row.format(i=i, j=j, s=s, n=n) for n, ((i, j), s) in cells)])


EASYCHAIR = "#,submission #,member #,member name,number,version,text,scores,"
QUALTRICS = (
    "StartDate,Status,Progress,Duration (in seconds),ResponseId,LocationLatitude,Q1,Q2_1,Q2_2|"
    "Start Date,Response Type,Progress,Duration (in seconds),Response ID,Location Latitude,"
    "Your name,Rate each - Otter,Rate each - Heron|"
)
IMPORT_IDS = ",".join(['"{""ImportId"":""QID""}"'] * 9) + "|"
RESPONSES = (
    "2026-03-01 09:00:00,Survey Preview,100,5,R_0,4.1,Test,1,10|"
    "2026-03-01 10:00:00,IP Address,100,9,R_1,5.2,Kim,8,5|"
    "2026-03-01 11:00:00,IP Address,100,7,R_2,6.3,Lee,7,3"
)
EXPORTS = {
    "Microsoft Forms, a row a judge": "ID,Start time,Completion time,Email,Name,Total points,"
    "Quiz feedback,Otter,Points - Otter,Heron,Points - Heron|"
    "7,3/14/26 10:00,3/14/26 10:01,k@x.org,Kim,0,,8,0,5,0|"
    "9,3/14/26 10:02,3/14/26 10:03,l@x.org,Lee,0,,7,0,3,0",
    "Microsoft Forms, a row a review": rows(
        "Id,Start time,Completion time,Email,Name,Which team?,How good was it?",
        "{n},3/14/26 10:0{n},3/14/26 10:1{n},{j}@x.org,{j},{i},{s}",
    ),
    "Google Forms, in French": "Horodateur,Nom,Note [Otter],Note [Heron]|"
    "14/03/2026 10:00:11,Kim,8,5|14/03/2026 10:01:11,Lee,7,3",
    "Google Forms, with a zone": "Timestamp,Name,Otter,Heron|"
    "2026/03/14 9:00:11 AM GMT+1,Kim,8,5|2026/03/14 1:01:11 PM GMT+1,Lee,7,3",
    "Qualtrics": QUALTRICS + IMPORT_IDS + RESPONSES,
    "Qualtrics, two rows of headings": QUALTRICS + RESPONSES,
    "Canvas": rows(
        "State,Assessee,Assessor,Total Score (10.0),Argument (5.0),Sources (5.0)",
        "completed,{i},{j},{s},,",
    ),
    "HotCRP scores": rows(
        "paper,title,decision,review,reviewername,email,OveMer,RevExp",
        "{i},On {i}s,Accepted,{n}A,{j},{j}@x.org,{s},{n}",
    ),
    "HotCRP batch": rows(
        "pid,review,email,round,submitted_at,vtag,Overall merit,Reviewer expertise",
        "{i},{n}A,{j},R{n},170000000{n},{n},{s},{n}",
    ),
    "EasyChair": rows(EASYCHAIR + "total score", '{n},{i},m{j},{j},1,1,Fine,"Merit: 1",{s}'),
    "EasyChair, no total": rows(
        EASYCHAIR + "date,time",
        '{n},{i},m{j},{j},1,1,Fine,"Confidence: {n}|Overall evaluation: {s}",2026-03-01,10:0{n}',
    ),
    "OpenReview": rows("forum,signatures,rating,confidence", "{i},{j},{s}: fair,{n}: sure"),
    "CMT, with its words": "Paper ID,Reviewer Name,Reviewer Email,Q2 (Rating),Q2 (Rating - Value)|"
    "Otter,Kim,k@x,Accept,8|Otter,Lee,l@x,Weak Accept,7|Heron,Kim,k@x,Weak Reject,5|"
    "Heron,Lee,l@x,Reject,3",
    "CMT": rows(
        "Paper ID,Paper Title,Reviewer Name,Reviewer Email,Q1 (Overall Rating),"
        "Q1 (Overall Rating - Value),Q2 (Confidence - Value)",
        "{i},On {i}s,{j},{j}@x.org,Accept,{s},{n}",
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_options(name, read, cells):
    ratings = read(EXPORTS[name])
    assert cells(ratings) == SCORES
    assert list(ratings.items) == ["Heron", "Otter"]


@pytest.mark.parametrize(
    "name", ["HotCRP batch", "EasyChair, no total", "Google Forms, with a zone"]
)
def test_an_export_keeps_its_times(name, read):
    ratings = read(EXPORTS[name])
    kim, lee = ratings.time[ratings.items[ratings.item] == "Otter"]
    assert kim < lee


def test_the_text_of_a_review_is_a_comment(read):
    assert read(EXPORTS["EasyChair"]).comments["text"].tolist() == ["Fine"] * 4


def test_two_reviewers_with_one_name_are_told_apart_by_their_addresses(read):
    ratings = read(
        "paper,title,reviewername,email,OveMer|1,A,Kim,a@x,4|1,A,Kim,b@x,2|2,B,Lee,c@x,1"
    )
    assert list(ratings.judges) == ["a@x", "b@x", "c@x"]


@pytest.mark.parametrize("verdicts", ["ABDC", ["Accept", "Weak accept", "Reject", "Weak reject"]])
def test_a_verdict_in_words_is_not_passed_over_for_a_number(verdicts, read):
    lines = (f"{i},{j},{v},{s}" for ((i, j), s), v in zip(SCORES.items(), verdicts, strict=True))
    text = "|".join(
        ["Entry,Judge,Urteil,Sicher", *lines, *(f"Mole,{j},{verdicts[0]},1" for j in "XY")]
    )
    with pytest.raises(InputError) as refusal:
        read(text)
    assert read(text, **refusal.value.offers[0].options).means.tolist() == [1.5, 4, 3.5]


def test_a_ranking_is_not_read_as_scores(read):
    with pytest.raises(InputError, match="ranking that sdrank wrote"):
        read("item,score,rank,mean,reviews|A,7.5,1,7,2|B,4,2,4,2")


@pytest.mark.parametrize("cell", ['"[8, 6]"', "8;6", '"8, 6"'])
def test_several_scores_in_a_cell_are_anonymous_reviews(cell, read):
    ratings = read(f'Paper,Scores|A,{cell}|B,"[3, 4, 5]"|C,2')
    assert (ratings.means.tolist(), len(ratings.judges)) == ([7, 4, 2], 6)


def test_a_verdict_in_unknown_words_is_not_passed_over_either(read):
    lines = "A,Kim,gut,2|A,Lee,mies,3|B,Kim,mies,1|B,Lee,gut,3|C,Kim,gut,1|C,Lee,gut,2"
    with pytest.raises(InputError, match=r"(?s)'Urteil', 'Sicher'.*levels="):
        read(f"Entry,Judge,Urteil,Sicher|{lines}")
