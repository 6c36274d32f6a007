"""Which column is which, and when the reader must ask."""

import pytest

from penchant.domain.scale import Scale
from tests.penchant.files.helpers import rows

ONE = [("a", "b", 4, None)]


def lines(row, count=40):
    return "".join(",".join(map(str, row(n))) + "\n" for n in range(count))


@pytest.mark.parametrize(
    "content",
    [
        "userId,movieId,rating\na,b,4",
        "User-ID,ISBN,Book-Rating\na,b,4",
        "STARS,Product ID,Customer_Id\n4,b,a",
        "id,score,product_id,comment,user_id\n9,4,b,fine,a",
        "reviewerID,reviewerName,asin,vote,overall\na,Ann,b,17,4",
        "title,movie_id,user,Rating (1-5)\nUp,b,a,4",
        "user,item,rating,2024\na,b,4,x",
        "customer,film,verdict\na,b,4",
        "user,widget,rating\na,b,4",
        ",0,1,2\n0,a,b,4",
    ],
)
def test_columns_are_found_by_name(read, content):
    assert rows(read(content)) == ONE


def test_the_summary_says_how_the_columns_were_read(read):
    named, bare = read("Note,UserId,ISBN,Stars\nx,a,b,4").summary, read("a,b,4").summary
    assert named.describe_columns() == "user = 'UserId', item = 'ISBN', rating = 'Stars'"
    assert named.remarks() == ["Ignored: 'Note'."]
    assert bare.remarks() == ["The file has no header, so the order is assumed to be user, item, rating."]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("4,x,b,a", "rating,-,item,user"),
        ("a,b,4,more,still more", "user,item,rating"),
        ("item,user,rating\na,b,4", "user,item,rating"),
        ("p,q,r\n4,a,b", "rating,user,item"),
        ("user,item,rating,score\na,b,1,4", "rating=score"),
        ("Title\n\nA,B,Cc\n4,b,a", "user=cc,item=B,rating=A"),
    ],
)
def test_columns_can_be_given_in_order_or_by_name(read, content, columns):
    assert rows(read(content, columns=columns)) == ONE


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("user,item", "no rating column"),
        ("user,user,rating", "once"),
        ("user,item,ratting", "'ratting'"),
        ("user,item,rating,time", "the file has 3"),
        ("rating=stars", "'stars'"),
    ],
)
def test_wrong_columns_are_refused(refusal, columns, cause):
    assert cause in refusal("user,item,rating\na,b,4", columns=columns)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,item\na,b", "no rating column"),
        ("a,b\nc,d", "no rating column"),
        ("user,item,timestamp\na,b,1700000000", "no rating column"),
        ("user,item,price\na,b,4", "no rating column"),
        ("userId,movieId,tag,timestamp\n1,2,funny,1700000000", "no rating column"),
        ("a,b,c,d,e\n1,2,3,4,5", "no user or item or rating column"),
        ("widget,user,rating\n1,2,3", "no item column"),
        ("id,item,rating\n1,2,3", "no user column"),
        ("user,item,rating,score\na,b,4,5", "both 'rating' and 'score'"),
        ("user_id,customer_id,item,rating\na,a,b,4", "could be the user"),
        (lines(lambda n: (n, n, 1_700_000_000 + n)), "third looks like times"),
        (lines(lambda n: (n, n, "2024-01-15")), "third looks like times"),
        (lines(lambda n: (n % 5 + 1, n, 1000 + 7 * n)), "third looks like ids"),
        (lines(lambda n: (n, n % 5 + 1, 2 * n)), "third looks like ids"),
        ("p,q,r\n" + lines(lambda n: (n, n, 500 + n), 3), "third looks like ids"),
        (lines(lambda n: (n, 3.5, n % 4)), "second looks like ratings"),
        (lines(lambda n: ("2024-01-15", n, n % 4)), "first looks like times"),
        (lines(lambda n: (n, n, 3, 5)), "fourth looks like ratings"),
        (lines(lambda n: (n, n, 3, "good")), "fourth does not hold times"),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("options", [{}, {"skip_bad_rows": True, "scale": Scale(1, 5)}])
def test_an_ambiguous_file_is_refused_with_the_option_that_settles_it(refusal, content, cause, options):
    message = refusal(content, **options)
    assert cause in message
    assert "--columns" in message


def test_unusual_ratings_need_no_header(read):
    assert read(lines(lambda n: (n // 8, n, 2 * n))).scale == Scale(0, 78)
    assert read(lines(lambda n: (n, n, 100 * n)), scale=Scale(0, 5000)).scale == Scale(0, 5000)
    assert read(lines(lambda n: (n, n, 100 * n)), columns="user,item,rating").scale == Scale(0, 3900)


@pytest.mark.parametrize("first", ["u1,i1,five", "u1,i1", "7,8,", "196"])
def test_a_faulty_first_row_is_no_header_or_title(read, first):
    summary = read(f"{first}\nu2,i2,3\nu3,i3,4\n", skip_bad_rows=True).summary
    assert (summary.read, summary.taken) == (3, 2)


def test_the_header_can_be_declared(read):
    assert len(rows(read("0,1,2\n5,6,3"))) == 2
    assert rows(read("0,1,2\n5,6,3", header=True)) == [("5", "6", 3, None)]
    assert read("user,item\na,b", "pairs", header=False).table.user_ids == ["user", "a"]


def test_a_delimiter_inside_the_ids_is_not_the_files(read):
    assert rows(read("auth0|1,a;b,4\nauth0|2,c;d,5"))[0] == ("auth0|1", "a;b", 4, None)
    assert rows(read("a~b~4", delimiter="~")) == ONE
