"""What the values of ratings, interactions and pairs mean, and what becomes of bad rows."""

import time
from datetime import UTC, datetime

import pytest

from penchant.domain.scale import Scale
from penchant.files.events import read_interactions, read_ratings
from penchant.files.options import ReadOptions
from tests.penchant.files.helpers import rows, workbook

HEADER = "user,item,rating,time\n"
DAY = datetime(2024, 3, 15, tzinfo=UTC).timestamp()
EVENING = DAY + 20 * 3600 + 5 * 60


def times(read, *cells, name="time", **options):
    content = f"user;item;rating;{name}\n" + "".join(f"u;{n};3;{cell}\n" for n, cell in enumerate(cells))
    return [row[3] for row in rows(read(content, **options))]


def ratings(*cells):
    return "user;item;rating\n" + "".join(f"u;{n};{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("expected", "spelling"),
    [
        *((EVENING, f"{int(EVENING)}{zeros}") for zeros in ("", ".0", ",0", "000", "000000", "000000000")),
        *((DAY, each) for each in ("2024-03-15", "2024/3/15", "20240315", "15.03.2024", "3/15/24", "15-Mar-2024")),
        *((DAY, each) for each in ("March 15th, 2024", "Friday, 15 March 2024", "03 15, 2024", "2024-Mar-15")),
        (EVENING, "2024-03-15T20:05:00Z"),
        (EVENING, "2024-03-15 20:05"),
        (EVENING, "2024-03-15 21:05:00+01"),
        (EVENING, "2024-03-15 20:05:00 UTC"),
        (EVENING, "2024-03-16T01:35:00.000000000+05:30"),
        (EVENING, "20240315200500"),
        (EVENING, "3/15/2024 8:05 PM"),
        (EVENING, "Fri, 15 Mar 2024 15:05:00 -0500"),
        (EVENING, "Fri Mar 15 20:05:00 +0000 2024"),
        (EVENING, "Fri Mar 15 2024 21:05:00 GMT+0100 (CET)"),
        (DAY + 300, "15/03/2024 12:05 am"),
        (DAY + 0.25, "2024-03-15T00:00:00.25"),
    ],
)
def test_times_in_the_usual_spellings(read, expected, spelling):
    assert times(read, spelling, "") == [expected, None]
    assert times(read, "NULL", spelling, "1 Jan 1970") == [None, expected, 0]


@pytest.mark.parametrize(
    "cell",
    ["yesterday", "2024-02-30", "31/02/2024", "2024-03-15 25:00", "2024-03-15 10:00 EST", "10:30", "inf", "1e30"],
)
def test_a_time_is_never_guessed(read, cell):
    summary = read(f"{HEADER}a,b,3,1700000000\na,c,3,{cell}", skip_bad_rows=True).summary
    assert [(line, repr(cell) in problem) for line, problem in summary.bad_rows] == [(3, True)]


def test_one_date_settles_the_order_for_the_whole_file(read, any_block_size):
    assert times(read, "01/03/2024", "02/03/2024", "15/03/2024") == [DAY - 14 * 86_400, DAY - 13 * 86_400, DAY]
    assert times(read, "03/01/2024", "03/02/2024", "03/15/2024") == [DAY - 14 * 86_400, DAY - 13 * 86_400, DAY]


def test_day_or_month_first_is_asked(read, refusal):
    assert "'01/03/2024' on line 3 may have" in refusal(f"{HEADER}a,b,3,03/03/2024\na,c,3,01/03/2024")
    assert "--dates" in refusal(f"{HEADER}a,b,3,15/03/2024\na,c,3,03/15/2024")
    assert "line 2" in refusal(f"{HEADER}a,b,3,15/03/2024", dates="month-first")
    assert times(read, "01/03/2024", dates="day-first") == times(read, "03/01/2024", dates="month-first")


def test_numbers_are_dates_only_as_a_whole_column(read):
    assert times(read, "20240315", "1700000000", "5") == [20_240_315, 1_700_000_000, 5]
    assert times(read, "45366", "45366.5", name="Rated at") == [DAY, DAY + 43_200]
    assert times(read, "45366") == [45_366]


def test_numbers_with_two_readings_are_settled_by_their_column_or_asked(read, refusal):
    assert read(ratings("3,125", "2,5")).table.events.values.tolist() == [3.125, 2.5]
    assert read(ratings("1,234", "2.5", "1 000")).table.events.values.tolist() == [1234, 2.5, 1000]
    assert read(ratings("3.5", "2,5")).table.events.values.tolist() == [3.5, 2.5]
    assert "line 3: '1,234'" in refusal(ratings("2", "1,234"))
    assert "--decimal" in refusal(ratings("3.125", "2,5"))
    assert read(ratings("1.234"), decimal="comma").table.events.values.tolist() == [1234]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        *((f"x,y,{cell},1", "is not a number") for cell in ("five", "nan", "inf", "1e999", "true", "0x3", "1_0", "NA")),
        ("x,y,55,1", "off the scale of 1 to 5"),
        ("x,y,1e13,1", "past the limit"),
        (",y,3,1", "the user is empty"),
        (f"x,{'y' * 257},3,1", "256 characters"),
        ("x,y\0,3,1", "NUL"),
        ("x,y,3", "4 values were expected, not 3"),
        ("x,y,3,5,1", "4 values were expected, not 5"),
        ('x,"y,3,1', "quote"),
        ('x,"y"z,3,1', "quote"),
        (f"x,y,3,{time.time() + 2 * 86_400:.0f}", "future"),
        (",,five,never", "the user is empty"),
    ],
    ids=lambda value: value[:8],
)
def test_a_bad_row_refuses_the_file_or_is_skipped_alone(read, refusal, any_block_size, row, cause):
    content = f'Title\n{HEADER}"a\na",b,1,1\r\n\n{row}\nc,d,5,1\n"e",f,2,1\n'
    message = refusal(content)
    assert "line 6: " in message
    assert cause in message
    assert "--skip-bad-rows" in message
    file = read(content, skip_bad_rows=True)
    assert (file.table.user_ids, file.table.item_ids) == (["a\na", "c", "e"], ["b", "d", "f"])
    assert (file.summary.read, file.summary.bad, file.scale) == (4, 1, Scale(1, 5))


def test_a_stray_quote_in_an_ignored_column_swallows_no_rows(read, any_block_size):
    content = 'user,item,rating,review\na,b,1,"good\nc,d,2,fine\ne,f,3,"bad"\ng,h,4,"open\ni,j,5,so'
    file = read(content, skip_bad_rows=True)
    assert (file.table.user_ids, [row.line for row in file.summary.bad_rows]) == (["c", "e", "i"], [2, 5])


def test_bad_rows_are_numbered_in_every_format(refusal):
    good = '{"user": 1, "item": 2, "rating": 3}'
    assert "line 3: " in refusal(f'{good}\n\n{{"user": 1,\n{good}')
    assert "line 1: " in refusal(f'{{"user": 1,\n{good}\n{good}')
    assert "record 2: " in refusal(f"[{good}, 7]")
    assert "row 4: " in refusal(workbook(a=[[], ["user", "item", "rating"], [1, 2, 3], [1, 3, True]]))
    assert "line 3: 'r1c2'" in refusal("Id,Prediction\nr1_c1,4\nr1c2,4\nr1_c3,4")


def test_the_first_bad_rows_are_named_and_all_are_counted(read, refusal):
    content = ratings(*["3", "x"] * 10) + ";1;3\n1;2\n"
    assert "line 3: the rating 'x' is not a number (12 bad rows in all" in refusal(content)
    assert [row.line for row in read(content, skip_bad_rows=True).summary.bad_rows] == [3, 5, 7, 9, 11]
    assert "No row can be read" in refusal(ratings("x", "y"), skip_bad_rows=True)


@pytest.mark.parametrize(("cell", "missing"), [("", None), ("NA", "NA"), ("0.0", "0"), ("nan", "nan")])
def test_a_row_with_no_rating_is_counted_and_never_a_zero(read, cell, missing):
    file = read(ratings("4", cell, "5"), missing=missing)
    assert (file.table.item_ids, file.summary.unrated, file.scale) == (["0", "2"], 1, Scale(1, 5))
    assert file.summary.remarks() == ["Rows with no rating, left out: 1."]


def test_a_given_scale_is_enforced(read, refusal):
    assert read(ratings(3), scale=Scale(-10, 10)).scale == Scale(-10, 10)
    assert "line 3" in refusal(ratings(3, 6), scale=Scale(1, 5))


def test_the_guarding_apostrophe_comes_off_spreadsheet_text_only(read):
    assert read("user,item,rating\n'-5,''=a,1\n-5,'b,2").table.user_ids == ["-5"]
    assert read("user,item,rating\n'-5,''=a,1\n-5,'b,2").table.item_ids == ["'=a", "'b"]
    assert read('[{"user": "\'-5", "item": 1, "rating": 1}]').table.user_ids == ["'-5"]


def test_ids_that_were_saved_as_numbers_stay_and_are_pointed_out(read):
    file = read("user,item,rating\n12.0,9.78031E+12,1")
    assert (rows(file)[0][:2], len(file.summary.notes)) == (("12.0", "9.78031E+12"), 2)


def test_two_stray_quotes_that_join_rows_into_an_id_are_pointed_out(read):
    assert "a quote may be out of place" in read('user,item,rating\n1,"a,3\n2,b",4').summary.notes[0]


def test_interactions_add_up_but_count_once_at_one_time(read, refusal):
    content = "user,item,plays,time\na,b,2,\nc,d,1,5\na,b,,\nc,d,4,5\nc,d,1,6"
    assert rows(read(content, "interactions")) == [("a", "b", 3, None), ("c", "d", 4, 5), ("c", "d", 1, 6)]
    assert rows(read("a,b\nc,d", "interactions")) == [("a", "b", 1, None), ("c", "d", 1, None)]
    assert "line 2: the weight -1" in refusal("user,item,weight\na,b,-1", "interactions")
    assert "third looks like times" in refusal("a,b,1700000000", "interactions")


@pytest.mark.parametrize("content", ["item,user,rating\n2,1,\n2,1,x", "1\t2\n1\t2", "Id\nr1_c2\nr1_c2", "1,2,5\n1,2,?"])
def test_pairs_keep_their_repeats_and_need_no_rating(read, content):
    assert [row[:2] for row in rows(read(content, "pairs"))] == [("1", "2")] * 2


MATRIX = [("ann", "007", 4.5, None), ("ann", "Up", 3, None), ("bob", "Up", 2, None)]


@pytest.mark.parametrize(
    ("content", "missing"),
    [
        ("user,007,Heat,Up\nann,4.5,,3\nbob,,,2\ncy,,,\n", None),
        ("Our matrix\n;007;Heat;Up;\nann;4,5;0;3\nbob;0;0,0;2\n", "0"),
        ('"007" "Heat" "Up"\n"ann" 4.5 NA 3\n"bob" NA NA 2\n', "NA"),
        (workbook(a=[[None, "007", "Up"], ["ann", 4.5, 3], ["bob", 99, 2]]), "99"),
    ],
    ids=["empty", "zero", "R", "xlsx"],
)
def test_a_wide_matrix(read, any_block_size, content, missing):
    file = read(content, wide=True, missing=missing)
    assert (rows(file), file.summary.read, file.table.item_ids) == (MATRIX, 3, ["007", "Up"])


def test_a_matrix_with_no_ids_is_numbered_from_1(read, any_block_size):
    assert rows(read("5,0\n0,3", wide=True, header=False, missing="0")) == [("1", "1", 5, None), ("2", "2", 3, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,a,b\nann,0,3\nbob,4,0", "--missing 0"),
        ("user,a,b\nann,99,-3.5\nbob,4,1", "--missing 99"),
        ("5,1\n2,3", "--no-header"),
        ("user,a,a\nann,1,3", "2 columns"),
        ("user,a,b\nann,1,3\nTotal,1,3", "sum up"),
        ("user,a,Average\nann,1,1", "sum up"),
        ("user,item,rating\n1,2,3", "leave out --wide"),
        ("user,a,b\nann,1,3\nbob,x,3", "line 3"),
    ],
)
def test_a_doubtful_matrix_is_refused(refusal, content, cause):
    assert cause in refusal(content, wide=True)


def test_a_matrix_is_not_read_as_a_list(refusal):
    assert "--wide" in refusal("user,Alien,Up,Heat,Jaws\nann,1,2,3,4")


def test_a_matrix_may_have_more_columns_than_any_other_table(read, refusal):
    content = "user," + ",".join(map(str, range(30_000))) + '\n"ann"' + ",3" * 30_000
    assert "--wide" in refusal(content)
    assert len(read(content, wide=True).table.events) == 30_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "count", "scale"),
    [
        ("cil/data_train.csv.gz", 1_176_952, Scale(1, 5)),
        ("ml-1m/ratings.csv.gz", 1_000_209, Scale(1, 5)),
        ("ml-100k/u.data", 100_000, Scale(1, 5)),
        ("ml-latest-small/ratings.csv", 100_836, Scale(0.5, 5)),
        ("movietweetings-100k/ratings.dat", 100_000, Scale(0, 10)),
        ("book-crossing/ratings_explicit.csv.gz", 433_668, Scale(1, 10)),
    ],
)
def test_public_ratings_read_as_they_are(public_data, file, count, scale):
    found = read_ratings(public_data / file, ReadOptions())
    assert (len(found.table.events), found.scale) == (count, scale)


@pytest.mark.slow
def test_public_tags_read_as_interactions(public_data):
    assert read_interactions(public_data / "ml-latest-small/tags.csv", ReadOptions()).summary.taken == 3683
