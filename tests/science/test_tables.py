import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama import Refusal
from cyclorama.tables import Table, read_table
from cyclorama_cli.check import describe_file

PENGUINS = Path(__file__).parents[3] / "shared" / "data" / "science" / "penguins.csv"
CLEAN = "name,length,mass\nJosé,39.1,3750.5\nAnn,-1.25,12000\nCy,NA,800\n"
GERMAN = "name;length;mass\nJosé;39,1;3.750,5\nAnn;-1,25;12.000\nCy;;800\n"
ROWS = [
    {"name": "José", "length": 39.1, "mass": 3750.5},
    {"name": "Ann", "length": -1.25, "mass": 12000},
    {"name": "Cy", "length": None, "mass": 800},
]
SAVED = {
    "clean": CLEAN,
    "semicolons": GERMAN,
    "tabs and commas": GERMAN.replace(";", "\t"),
    "UTF-16": GERMAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 unmarked": CLEAN.encode("utf-16-le"),
    "marked": CLEAN.encode("utf-8-sig"),
    "Windows": GERMAN.encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r").replace("é", "e\u0301"),
    "sep": "sep=;\n" + GERMAN,
    "odd sep": '"sep=^"\n' + CLEAN.replace(",", "^"),
    "title": "Birds, as weighed;;\n;;\n" + GERMAN,
    "details": "Exported:,2024\nRows:,3\n\n" + CLEAN,
    "groups": ",Size,Size\n" + CLEAN,
    "units": CLEAN.replace("mass\n", "mass\n,mm,g\n"),
    "margins": "".join(f",,{line},\n,,,,,\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "thousands": CLEAN.replace("3750.5", '"3,750.5"').replace("12000", '"12,000"'),
    "French": GERMAN.replace(".", "\u202f").replace("-", "\N{MINUS SIGN}"),
    "Swiss": CLEAN.replace(",", ";").replace("3750", "3'750").replace("12000", "12'000"),
    "accounts": CLEAN.replace("-1.25", "(1.25)").replace("800", "$800").replace("NA", "#DIV/0!"),
    "total and footnote": CLEAN + "Total,37.85,16550.5\n\nSource: the field notes\n",
    "joined": CLEAN.replace("Cy", "name,length,mass\nCy"),
    "Markdown": "```\n" + CLEAN.replace(",", " | ").replace("mass\n", "mass\n---|---|---\n") + "```\n",
}


@pytest.fixture
def read(tmp_path):
    def saved(content, name="table.csv", **options):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return saved


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(read, way):
    assert read(SAVED[way]).rows() == ROWS


def test_what_is_left_out_is_noted_and_rows_know_their_lines(read):
    table = read("My birds\n\n" + SAVED["total and footnote"])
    assert list(table.lines) == [4, 5, 6]
    assert [word in " ".join(table.notes) for word in ("My birds", "Total", "Source")] == [True] * 3
    assert read(CLEAN).notes == [] and read(SAVED["units"])["MASS"].label == "mass (g)"


def test_a_workbook_gives_the_same_table(read):
    cells = [["Birds"], [], [None, *ROWS[0]], *([None, *row.values()] for row in ROWS)]
    content = workbook(birds=cells, other=[["a", "b"], [1.234, "2,5"], [2.5, "#N/A"]])
    table = read(content, "birds.xlsx")
    assert table.rows() == ROWS and list(table.lines) == [4, 5, 6] and "'other'" in table.notes[0]
    assert read(content, sheet="Other").rows() == [{"a": 1.234, "b": 2.5}, {"a": 2.5, "b": None}]
    with pytest.raises(Refusal, match="did you mean 'other'"):
        read(content, sheet="othre")
    with pytest.raises(Refusal, match="not a whole .xlsx"):
        read(content[:2000])


def test_a_stray_cell_in_a_workbook_is_refused_before_it_is_unpacked(read):
    with (
        zipfile.ZipFile(io.BytesIO(workbook(a=[["x"], [1]]))) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="A2"', b'r="XFD1048576"'))
    with pytest.raises(Refusal, match="row 1,048,576 and column 16,384"):
        read(file.getvalue())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a;b\n1.234;2\n5;6\n", "line 2: '1.234' in 'a' could mean 1.234 or a thousand times that"),
        ('a,b\n5,6\n"1,234",2\n', "line 3: '1,234' in 'a' could mean"),
        ("a,b\n1,5,2\n3,4\n", "line 2 has 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', 'line 3: a cell that begins with "'),
        ("\n,,\n", "it is empty"),
        ("a,b\n", "no rows"),
        (bytes(range(1, 255)) * 4, "not text"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        ("a," * 1001, "at most"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, words):
    with pytest.raises(Refusal, match=words):
        read(content)


def test_doubt_is_settled_by_the_file_or_by_an_option(read):
    assert read("a;b\n1.234;2\n", decimal=",")["a"].numbers == [1234]
    assert read("a;b\n1.234;2.5\n")["a"].numbers == [1.234]
    assert read("a;b\n1,234;2\n")["a"].numbers == [1.234]
    assert read("a\n1,5\n2\n2,25\n")["a"].values() == [1.5, 2, 2.25]
    assert read("имя;b\nя;1\n".encode("cp1251"), encoding="cp1251").names == ["имя", "b"]


def test_headings_of_other_kinds(read):
    assert read("1,2\n3,4\n").rows() == [{"column 1": 1, "column 2": 2}, {"column 1": 3, "column 2": 4}]
    assert read("land,2019,2020\nPeru,1,2\nChad,3,4\n").names == ["land", "2019", "2020"]
    assert read('"","x","X"\n"1",5,6\n"2",7,8\n').names == ["column 1", "x", "X (3)"]
    assert read("Trials\nview,task\nnear,\nfar,sort\n").rows()[0] == {"view": "near", "task": None}
    assert read("x  y\n1   2\n3  4\n", "points.txt")["y"].values() == [2, 4]
    assert read("name,gain,lag\nbase,off,off\na,1,2\nb,3,4\nc,5,6\n")["name"].texts[0] == "base"


def test_codes_stay_text_and_a_stray_word_is_named(read):
    table = read("id,share,mass\n" + "007,12%,5\n" * 10 + "12,5%,about 6\n")
    assert table.rows()[0] == {"id": "007", "share": 0.12, "mass": 5}
    assert table.rows()[-1]["mass"] == "about 6" and table["mass"].is_missing.sum() == 1
    assert "line 12: 'about 6' in 'mass' is no number" in table.notes[0]
    assert table["id"].categories[0] == ["007", "12"]


def test_rows_are_written_as_they_were_but_with_nothing_to_run(read):
    table = read("=name;length\n=1+1;-1,25\nb;2\n@x;1.234,5\n")
    written = table.with_columns({"length": [7, 8, 9]}).to_csv([True, False, True])
    assert written.decode() == "\ufeff'=name;length;length 2\r\n'=1+1;-1,25;7\r\n'@x;1.234,5;9\r\n"
    assert table.to_csv([]).decode("utf-8-sig") == "'=name;length\r\n"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(st.text('ab,;"\n é', min_size=1), st.integers(-(10**9), 10**9), st.floats(-1e6, 1e6)),
        min_size=1,
    ),
    st.sampled_from([",.", ";,", "\t,", "\t.", ";."]),
)
def test_any_rows_come_back(tmp_path_factory, rows, style):
    marks = str.maketrans(".,", style[1] + ",."[style[1] == ","])
    writer = csv.writer(text := io.StringIO(), delimiter=style[0])
    writer.writerow(["word", "count", "size"])
    writer.writerows(
        [f"x{word}x", f"{count:,}".translate(marks), f"{size:,.4f}".translate(marks)]
        for word, count, size in rows
    )
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(text.getvalue().encode())
    expected = [
        {"word": f"x{word}x", "count": count, "size": float(f"{size:.4f}")} for word, count, size in rows
    ]
    assert read_table(path).rows() == expected


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text('01.,;"\n\t -e%a(', max_size=40))
def test_any_text_gives_a_table_or_a_refusal(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_bytes(text.encode())
    try:
        table = read_table(path)
    except Refusal as refusal:
        assert "Arrow" not in str(refusal) and "parse" not in str(refusal) and "zip()" not in str(refusal)
    else:
        assert len(table.rows()) == len(table) > 0 and table.to_csv()


def test_a_table_from_arrays():
    table = Table.of({"t": [0.5, np.nan], "who": ["-a", None]})
    assert table.to_csv().decode("utf-8-sig") == "t,who\r\n0.5,'-a\r\n,\r\n"
    with pytest.raises(Refusal, match="one length"):
        Table.of({"a": [1], "b": [1, 2]})


@pytest.mark.skipif(not PENGUINS.exists(), reason="needs ../shared/data/science/penguins.csv")
def test_check_describes_the_penguins():
    lines = describe_file(str(PENGUINS))
    assert lines[0] == "table: 344 rows, 8 columns, 5 of numbers"
    assert lines[-1] == "a number is missing in 2 rows, first on line 5"
