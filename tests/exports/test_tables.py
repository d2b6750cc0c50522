"""CSV is read back by Python's own reader, and compared with what went into the recording."""

import io
import json
import math
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from scipy.spatial.transform import Rotation

from cyclorama_core.clock import NS
from cyclorama_core.recording import format as topics
from cyclorama_core.recording.reading import Recording
from cyclorama_core.tables.formulas import defused
from cyclorama_proto import sensors as s
from cyclorama_proto.errors import Refusal
from cyclorama_proto.recording import Samples
from cyclorama_proto.scene import BehaviourSpec, Run, Signal
from cyclorama_proto.sensors import ButtonEvent
from cyclorama_proto.skeleton import JOINTS
from cyclorama_proto.values import UNPLACED, UNROTATED
from cyclorama_recorder.exports.options import TABLE_NAMES, BvhOptions, TableOptions
from cyclorama_recorder.exports.tables.columns import TABLES
from tests.support.exports import csv_rows, dancing, export
from tests.support.recordings import making, readings_at

HARMLESS = ['she said "stop", twice', "two\nlines\r\nand more", "größer 実験 🍳", "a - b", "it's", ""]
FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t1", " =1", "'quoted", "\uff1d1"]
QUARTER_TURN = (0, math.sqrt(0.5), 0, math.sqrt(0.5))


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """Eight seconds at 10 frames a second, so that a frame's seconds are a tenth of its index."""
    path = tmp_path_factory.mktemp("tables") / "trial.mcap"
    with making(path, frame_rate=10) as author:
        author.move("main.room", (10, 0, 0), QUARTER_TURN)
        author.put("table", (1, 0, 0), color=(1, 0, 0))
        author.put("cup", (0, 1, 0), parent="table")
        run = Run(0.1, math.inf, ("position",), (0, 0, 0, 0, 0, -2), UNPLACED)
        author.put("train", behaviours={"go": BehaviourSpec("linear", {"velocity": (0, 0, -2)}, None, run)})
        author.put("seat", (1, 0, 0), parent="train")
        for index in range(81):
            author.move("main.head", (index / 100, 1.6, 0))
            if index == 20:
                author.put("table", (1, 0, 0), color=(0, 1, 0), text="=2+2")
            if index == 30:
                author.put("ball", (5, 5, 5))
                author.put("lamp", (2, 2, 2))
            if index == 35:
                author.move("ball", (5, 4, 5))
            if index == 40:
                author.remove("ball")
            author.frame()
            rows = readings_at(author.now + NS // 100, [(index / 3, 1, 0), (0, 0, 1)])
            rows[:, s.TIMESTAMP] -= NS // 200
            rows[1, [s.TRACKED, s.BUTTON_COUNT, s.AXIS_COUNT]] = index != 5, 2, 2
            rows[1, [s.BUTTONS, s.AXES, s.AXES + 1]] = index % 4, 0.5, -index
            if index != 60:
                told = Samples("art", 2 * index, rows.tobytes(), ["body0", "stick"], ["trigger", "menu"])
                author.score.take_samples(told)
            if index == 10:
                press = ButtonEvent("art.stick", 1, True, author.now, (1, 2, 3), UNROTATED, "cup", (4, 5, 6))
                author.score.event(topics.BUTTONS, press, press.timestamp)
                author.signal("cup", "touch", {"speed": -1})
                author.score.event(topics.SIGNALS, Signal("", "dawn", -3, "main"))
            if index == 50:
                for text in HARMLESS + FORMULAS:
                    author.mark(text, "error", text, cup=text)
        author.now += NS // 20
        author.mark("after the last frame")
    return path


@pytest.fixture(scope="module")
def tables(trial):
    archive = export("csv", trial)
    return {name: csv_rows(archive, name) for name in TABLE_NAMES}


def numbers(row, *names):
    return [float(row[name]) for name in names or "xyz"]


def parquet_table(archive, name):
    with zipfile.ZipFile(archive) as opened:
        return parquet.ParquetFile(io.BytesIO(opened.read(f"{name}.parquet"))).read(use_threads=False)


def test_every_table_is_on_one_clock(trial, tables):
    start = Recording(trial).start
    for name, rows in tables.items():
        assert rows or name == "joints"
        assert all(float(row["seconds"]) == (int(row["site_ns"]) - start) / NS for row in rows)
    assert [float(row["seconds"]) for row in tables["frames"]] == pytest.approx(np.arange(81) / 10)


def test_readings_are_exact_and_what_was_not_measured_is_empty(tables):
    body, stick = (
        [row for row in tables["sensors"] if row["sensor"] == f"art.{n}"] for n in ("body0", "stick")
    )
    assert [float(row["x"]) for row in body] == [index / 3 for index in range(81) if index != 60]
    assert float(body[7]["seconds"]) == 0.705
    assert int(body[7]["received_ns"]) - int(body[7]["site_ns"]) == NS // 200
    assert (body[7]["buttons"], body[7]["axis_0"]) == ("", "")
    assert [row["pressed"] for row in stick[:4]] == ["", "trigger", "menu", "trigger menu"]
    assert [stick[7][key] for key in ("buttons", "axis_0", "axis_1", "axis_2")] == ["3", "0.5", "-7", ""]
    assert [stick[5][key] for key in ("seconds", "tracked", "x", "qw")] == ["0.51", "false", "", ""]


def test_poses_are_in_the_world_and_by_default_of_people_and_of_what_moves(tables):
    poses = {(row["entity"], round(float(row["seconds"]) * 10)): row for row in tables["poses"]}
    assert {name for name, _ in poses} == {"main.room", "main.head", "main.wand", "train", "seat", "ball"}
    assert numbers(poses["main.head", 50]) == pytest.approx([10, 1.6, -0.5], abs=1e-6)
    assert numbers(poses["main.head", 50], "qx", "qy", "qz", "qw") == pytest.approx(QUARTER_TURN)
    assert numbers(poses["seat", 70]) == pytest.approx([1, 0, -14])
    assert [index for name, index in poses if name == "ball"] == list(range(30, 40))


def test_entities_can_be_chosen_and_a_slip_is_named(trial):
    archive = export("csv", trial, tables=["poses"], entities=["cup", "main.*d"], end=0.15)
    assert zipfile.ZipFile(archive).namelist() == ["poses.csv", "description.json"]
    rows = csv_rows(archive, "poses")
    assert sorted(row["entity"] for row in rows) == sorted(["cup", "main.head", "main.wand"] * 2)
    assert numbers(next(row for row in rows if row["entity"] == "cup")) == [1, 1, 0]
    with pytest.raises(Refusal, match="no 'cupp'.*did you mean 'cup'"):
        export("csv", trial, tables=["poses"], entities=["cupp"])


def test_changes_begin_with_the_state_and_then_hold_only_what_differs(tables):
    def of(entity, *attributes):
        rows = [
            row for row in tables["changes"] if row["entity"] == entity and row["attribute"] in attributes
        ]
        return [
            (round(float(row["seconds"]), 6), row["change"], row["attribute"], row["value"]) for row in rows
        ]

    assert of("table", "color", "text") == [
        (0, "initial", "color", "[1,0,0]"),
        (2, "set", "color", "[0,1,0]"),
        (2, "set", "text", '\'"=2+2"'),
    ]
    assert of("cup", "parent") == [(0, "initial", "parent", '"table"')]
    assert of("ball", "position", "") == [(3, "created", "position", "[5.0,5.0,5.0]"), (4, "removed", "", "")]
    assert json.loads(of("train", "behaviour:go")[0][3])["settings"] == {"velocity": [0, 0, -2]}


def test_events_and_gaps(tables):
    (press,), (touch, cue), (gap,) = tables["buttons"], tables["signals"], tables["gaps"]
    assert [press[key] for key in ("seconds", "name", "pressed", "target")] == ["1", "menu", "true", "cup"]
    assert numbers(press) + numbers(press, "point_x", "point_y", "point_z") == [1, 2, 3, 4, 5, 6]
    assert (touch["entity"], touch["signal"], json.loads(touch["value"])) == ("cup", "touch", {"speed": -1})
    assert (cue["entity"], cue["participant"], cue["value"]) == ("", "main", "-3")
    assert [gap[key] for key in ("seconds", "duration", "topic", "count")] == [
        "5.9",
        "0.2",
        "sensors/art",
        "2",
    ]


def test_markers_stay_text_in_csv_and_are_exact_in_parquet(trial, tables):
    expected = [*HARMLESS, *(f"'{text}" for text in FORMULAS)]
    assert [row["text"] for row in tables["markers"]] == [*expected, "after the last frame"]
    assert [row["task"] for row in tables["markers"]] == [*expected, ""]
    markers = parquet_table(export("parquet", trial), "markers").to_pydict()
    assert markers["text"][:-1] == HARMLESS + FORMULAS
    assert [json.loads(each)["cup"] for each in markers["details"][:-1]] == HARMLESS + FORMULAS


@given(st.text("=+-@'\";\t\r\n 1a,é", max_size=8))
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_takes(text):
    safe = defused(pa.array([text]))[0].as_py()
    if re.fullmatch(r"[+-]\d+|[+-]+|=", text):
        assert safe == text
    else:
        assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in re.split("[;\t\r\n]", safe))
    assert safe.replace("'", "") == text.replace("'", "")


def test_parquet_holds_the_same_rows_and_the_description_is_true(trial, tables):
    archive = export("parquet", trial)
    description = json.loads(zipfile.ZipFile(archive).read("description.json"))
    assert description["first_frame"]["date"] == "2027-01-01T12:00:00.100+00:00"
    for name, rows in tables.items():
        table, told = parquet_table(archive, name), description["tables"][f"{name}.parquet"]
        assert (told["rows"], list(told["columns"])) == (len(rows), table.column_names)
        assert table["site_ns"].to_pylist() == [int(row["site_ns"]) for row in rows]
    sensors = parquet_table(archive, "sensors")
    assert sensors["x"].to_pylist() == [float(row["x"]) if row["x"] else None for row in tables["sensors"]]
    assert sensors.schema.field("x").metadata[b"unit"] == b"m"


def test_a_span_cuts_every_table_and_keeps_the_clock(trial, tables):
    shares = []
    archive = export("csv", trial, shares.append, start=3.45, end=6)
    for name in ("sensors", "frames", "markers", "gaps", "buttons"):
        assert csv_rows(archive, name) == [row for row in tables[name] if 3.45 <= float(row["seconds"]) <= 6]
    changes = {(row["entity"], row["attribute"]): row for row in csv_rows(archive, "changes")}
    assert [changes["table", "color"][key] for key in ("seconds", "value")] == ["3.5", "[0,1,0]"]
    assert changes["ball", "position"]["value"] == "[5.0,4.0,5.0]"
    assert shares == sorted(shares) and 0.95 < shares[-1] <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 9}, "ends at 8.000 s"),
        ({"start": 2, "end": 1}, "end must come after start"),
        ({"tables": ["sensor"]}, "options.tables.0"),
        ({"strat": 1}, "did you mean 'start'"),
    ],
)
def test_bad_options_are_named(trial, options, message):
    with pytest.raises(Refusal, match=message):
        export("csv", trial, **options)


def test_joints_are_carried_into_the_world_by_their_entity(tmp_path):
    with making(tmp_path / "two.mcap") as author:
        author.move("main.room", (10, 0, 0), QUARTER_TURN)
        author.put("main.body", parent="main.room")
        author.put("guide")
        for index in range(3):
            record, figure = dancing(author.slot("main.body"), index)
            author.frame(postures=dancing(author.slot("guide"), 9)[0] + record)
    rows = csv_rows(export("csv", tmp_path / "two.mcap", tables=["joints"]), "joints")
    assert len(rows) == 3 * 2 * len(JOINTS)
    last, turn = rows[-len(JOINTS) :], Rotation.from_quat(QUARTER_TURN)
    assert [(row["body"], row["joint"]) for row in last] == [("main.body", joint) for joint in JOINTS]
    assert np.allclose([numbers(row) for row in last], turn.apply(figure[:, :3]) + (10, 0, 0), atol=1e-5)
    turns = Rotation.from_quat([numbers(row, "qx", "qy", "qz", "qw") for row in last])
    assert (turns.inv() * turn * Rotation.from_quat(figure[:, 3:7])).magnitude().max() < 1e-5


def test_a_device_that_changes_its_sensors_keeps_each_reading_under_its_name(tmp_path):
    with making(tmp_path / "renamed.mcap") as author:
        author.frame()
        for names in (["a", "b"], ["b", "c", "a"]):
            author.samples("art", names, readings_at(author.now, [(ord(name), 0, 0) for name in names]))
            author.samples("box", ["a"], readings_at(author.now, [(ord("a"), 0, 0)]))
    rows = csv_rows(export("csv", tmp_path / "renamed.mcap"), "sensors")
    assert [row["sensor"] for row in rows] == ["art.a", "art.b", "box.a", "art.b", "art.c", "art.a", "box.a"]
    assert all(chr(int(row["x"])) == row["sensor"][-1] for row in rows)


_PEAK = """
import resource, sys, pathlib
from tests.support.exports import export
export("parquet", pathlib.Path(sys.argv[1]), tables=["sensors"], end=float(sys.argv[2]))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def test_memory_does_not_grow_with_the_readings(tmp_path):
    """The whole would be 220 MB."""
    path, names = tmp_path / "long.mcap", [f"marker{number}" for number in range(500)]
    with making(path, frame_rate=10) as author:
        for _ in range(2400):
            author.frame()
            author.samples("suit", names, readings_at(author.now, np.zeros((500, 3))))
    short, long = (
        int(subprocess.check_output([sys.executable, "-c", _PEAK, path, end])) for end in ("80", "240")
    )
    assert parquet_table(path.with_suffix(".parquet.zip"), "sensors").num_rows == 1_200_000
    assert long - short < 60_000


def test_the_manual_has_every_column_and_option():
    page = (Path(__file__).parents[2] / "docs" / "exports.md").read_text()
    names = {
        column.name for table in TABLES.values() for column in table.columns if "axis" not in column.name
    }
    names |= {*TABLES, *TableOptions.model_fields, *BvhOptions.model_fields}
    assert [name for name in names if f"`{name}`" not in page] == []
