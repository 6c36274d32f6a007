import json

import pytest

from penchant.domain.records import Description
from penchant.files.descriptions import read_descriptions
from penchant.files.options import ReadOptions
from tests.penchant.files.helpers import parquet, workbook

ITEMS = [
    Description("01", {"genres": ["Comedy", "Romance"], "price": 9.5}, "Amélie, the film", False),
    Description("2", {"genres": ["Drama"]}, '"Up"', True),
]
RECORDS = [
    {"id": "01", "name": "Amélie, the film", "hidden": False, "genres": ["Comedy", "Romance"], "price": 9.5},
    {"id": "2", "name": '"Up"', "hidden": True, "genres": ["Drama"], "price": None},
]
FORMS = {
    "csv": 'movieId,Title,hidden,genres,price\n01,"Amélie, the film",no,Comedy | Romance,9.5\n2,"""Up""",1,Drama,',
    "excel": 'Films\n\nitem;title;hidden;genres;price\n01;Amélie, the film;FALSE;Comedy|Romance;9,5\n2;"""Up""";TRUE;'
    "Drama;N/A".encode("cp1252"),
    "flags": "id::title::hidden::genres=Comedy::genres=Drama::genres=Romance::price\n"
    '01::Amélie, the film::0::1::0::1::9.5\n2::"Up"::1::0::1::0::\\N',
    "json": json.dumps(RECORDS),
    "the api's json": json.dumps(
        [{"item": each.id, "title": each.title, "hidden": each.hidden, "attributes": each.attributes} for each in ITEMS]
    ),
    "parquet": parquet({name: [record[name] for record in RECORDS] for name in RECORDS[0]}),
    "xlsx": workbook(
        a=[[*RECORDS[0]], ["01", ITEMS[0].title, False, "Comedy|Romance", 9.5], [2, '"Up"', True, "Drama", None]]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_items(read, form, any_block_size):
    assert read(FORMS[form], "items").descriptions == ITEMS


@pytest.mark.parametrize(
    ("cells", "values", "said"),
    [
        (["1", "-2.5", "1e3"], [1, -2.5, 1000], "number"),
        (["1.234,5", "7"], [1234.5, 7], "number"),
        (["01234", "90210"], ["01234", "90210"], "text"),
        (["12345678901234567890"], ["12345678901234567890"], "text"),
        (["+4912345"], ["+4912345"], "text"),
        (["NA", "EU"], ["NA", "EU"], "text"),
        (["1", "2", "about 3"], ["1", "2", "about 3"], "text, because of 'about 3'"),
        (["a", "[REC]", "1|2"], [["a"], ["[REC]"], ["1", "2"]], "list"),
    ],
)
def test_a_column_has_one_type(read, cells, values, said):
    file = read("user;x\n" + "".join(f"u{n};{cell}\n" for n, cell in enumerate(cells)), "users")
    assert [each.attributes["x"] for each in file.descriptions] == values
    assert file.summary.attributes == {"x": said}


def test_a_file_with_no_header_needs_columns(read, refusal):
    content = "p1,Dune,book\np2,Up,film\np3,Emma,book"
    assert "--columns" in refusal(content, "items")
    items = read(content, "items", "item,title,kind").descriptions
    assert (len(items), items[0]) == (3, Description("p1", {"kind": "book"}, "Dune"))


def test_columns_may_rename_a_header(read):
    content = "ref,label,colour\n1,Cup,red"
    assert read(content, "items", "item,-,tint").descriptions == [Description("1", {"tint": "red"})]
    assert read(content, "items", "item=ref,title=label").descriptions == [Description("1", {"colour": "red"}, "Cup")]


@pytest.mark.parametrize("delimiter", ["\t", "|", "::"])
def test_a_title_may_start_with_a_quote_where_nothing_is_quoted(read, delimiter):
    assert read(f'item{delimiter}title\n1{delimiter}"Up" Again\n', "items").descriptions[0].title == '"Up" Again'


def test_a_single_column_of_ids(read):
    assert [each.id for each in read("item\nThe Big Sleep\nThe Big Blue", "items").descriptions] == [
        "The Big Sleep",
        "The Big Blue",
    ]


def test_a_later_row_adds_to_an_earlier_and_json_null_removes(read):
    content = 'item,title,a,attributes\n1,Up,x,\n1,,,"{""b"": null, ""c"": ""5""}"'
    assert read(content, "items").descriptions == [Description("1", {"a": "x", "b": None, "c": "5"}, "Up")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,a\n1,x\n,y", "line 3: the item is empty"),
        ("item,hidden\n1,0\n2,maybe", "line 3: 'hidden' holds 'maybe'"),
        ("item,g=a\n1,0\n2,2", "line 3: 'g=a' holds '2'"),
        ("item,attributes\n1,{}\n2,red", "line 3: the attributes 'red'"),
        ('[{"item": 1, "attributes": {"a": {"b": 1}}}]', "record 1: the attribute 'a'"),
        ('[{"item": 1, "attributes": {"a": NaN}}]', "finite"),
        ('[{"item": 1, "title": "a\\u0000"}]', "NUL"),
        ('item,price\n1,5\n2,"1,234"', "line 3: '1,234' may have decimals"),
        ("item,a,a\n1,2,3", "two columns"),
        ("item,g,g=a\n1,x,1", "two columns"),
        ("colour,size\nred,1", "no item column"),
    ],
)
def test_a_bad_item_file_is_refused(refusal, content, cause):
    assert cause in refusal(content, "items")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "side", "columns", "count", "sample"),
    [
        ("ml-100k/u.item", "items", "item,title,-,-,-,g=unknown,g=Action", 1682, "Misérables, Les (1995)"),
        ("ml-1m/movies.dat", "items", "item,title,genres", 3883, "Misérables, Les (1995)"),
        ("movietweetings-100k/movies.dat", "items", "item,title,genres", 10_506, "Fantômas - À l'ombre"),
        ("ml-latest-small/movies.csv", "items", None, 9742, "Cité des enfants perdus"),
        ("ml-100k/u.user", "users", "user,age,gender,occupation,zip", 943, "'zip': '05201'"),
        ("ml-1m/users.dat", "users", "user,gender,age,occupation,zip", 6040, "'age': 56.0"),
    ],
)
def test_public_items_and_users_read_as_they_are(public_data, file, side, columns, count, sample):
    found = read_descriptions(public_data / file, side, ReadOptions(columns and tuple(columns.split(","))))
    assert len(found.descriptions) == count
    assert any(sample in f"{each.title} {each.attributes}" for each in found.descriptions)
