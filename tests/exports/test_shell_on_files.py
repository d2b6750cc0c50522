"""`cyclorama export`, `report` and `check`, with no lab."""

import os
import pty
import signal
from contextlib import suppress

import pytest

from cyclorama_cli.check import describe_file
from cyclorama_core.bodies.files.bvh import read_bvh
from cyclorama_core.recording.reading import Recording
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.recording import Samples
from tests.support.exports import csv_rows, short_trial
from tests.support.lab import wait_for
from tests.support.recordings import making, readings_at
from tests.support.shell import Shell

HOSTILE = "\x1b[2J\x1b]0;owned\x07\nmarker at 9 s: \u202e[red]"


@pytest.fixture
def shell(tmp_path):
    short_trial(tmp_path / "trial.mcap", HOSTILE)
    return Shell(tmp_path)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_tables_go_into_a_folder_or_a_zip_and_nothing_is_replaced_unasked(shell, tmp_path):
    assert shell("export", "csv", "trial.mcap").startswith("Wrote trial-csv (")
    folder = tmp_path / "trial-csv"
    assert len(names_in(folder)) == 10
    (folder / "notes.txt").write_text("mine")
    whole = (folder / "sensors.csv").read_text()
    assert "there already" in shell("export", "csv", "trial.mcap", "--end", 1, status=1)
    assert "did you mean" in shell("export", "csv", "trial.mcap", "--force", "--entity", "main.hed", status=1)
    assert (folder / "sensors.csv").read_text() == whole and len(names_in(folder)) == 11
    shell("export", "csv", "trial.mcap", "--force", "--end", 1)
    assert len((folder / "sensors.csv").read_text().splitlines()) == 12
    assert (folder / "notes.txt").read_text() == "mine"
    shell(
        "export", "csv", "trial.mcap", "-o", "t.zip", "--table", "poses", "--entity", "*head", "--start", 1.95
    )
    assert [(row["entity"], row["x"]) for row in csv_rows(tmp_path / "t.zip", "poses")] == [
        ("main.head", "2")
    ]
    assert names_in(tmp_path) == ["t.zip", "trial-csv", "trial.mcap"]


def test_a_motion_file_and_a_report(shell, tmp_path):
    (tmp_path / "out").mkdir()
    shell("export", "bvh", "trial.mcap", "-o", "out", "--frame-rate", 25)
    assert read_bvh((tmp_path / "out" / "trial.bvh").read_bytes()).poses.shape[2] == 51
    short_trial(tmp_path / "second.mcap")
    shell("report", "trial.mcap", "second.mcap", "--title", "Two breakfasts")
    assert "Two breakfasts" in (tmp_path / "trial and 1 more.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["export", "bvh", "trial.mcap", "-o", "trial.mcap", "--force"], "an export is no recording"),
        (["export", "bvh", "trial.mcap", "-o", "no/where.bvh"], "there is no folder no"),
        (["export", "csv", "missing.mcap"], "cannot read missing.mcap"),
        (["export", "csv", "trial.mcap", "--width", "640"], "unknown key 'width'"),
        (["report", "trial.mcap", "trial"], "either files or"),
        (["recordings", "--url", "none://", "delete", "x", "-y"], "put the options after `delete`"),
    ],
)
def test_a_slip_gets_one_line_and_changes_nothing(shell, tmp_path, arguments, words):
    (line,) = shell(*arguments, status=1).splitlines()
    assert words in line and names_in(tmp_path) == ["trial.mcap"]


def test_a_terminal_gets_a_progress_bar(shell):
    ours, theirs = pty.openpty()
    with shell.begin("export", "parquet", "trial.mcap", stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while part := os.read(ours, 65536):
                shown += part
    os.close(ours)
    assert process.returncode == 0 and b"Making parquet" in shown and b"%" in shown


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_nothing(shell, tmp_path, how):
    os.mkfifo(tmp_path / "stuck.mcap")
    with shell.begin("export", "csv", "stuck.mcap") as process:
        wait_for(lambda: len(names_in(tmp_path)) == 3)
        process.send_signal(how)
        assert process.wait(60) != 0 and "Traceback" not in process.stderr.read()
    assert names_in(tmp_path) == ["stuck.mcap", "trial.mcap"]


def test_check_says_what_it_holds_and_spells_out_control_characters(shell):
    said = shell("check", "trial.mcap")
    assert said.startswith("recording: 2.000 s of the world made-up")
    for line in ("frames: 21 at 10.0 Hz", "sensor art.body0: 21 readings", "gaps: none"):
        assert f"\n{line}" in said
    assert r"marker at 0.500 s: note: \x1b[2J\x1b]0;owned\x07\nmarker at 9 s: \u202e[red]" in said
    assert all(line.isprintable() for line in said.splitlines())


@pytest.fixture
def lossy(tmp_path):
    with making(tmp_path / "lossy.mcap", frame_rate=10) as author:
        for index in range(100):
            author.frame()
            if index != 30:
                readings = readings_at(author.now, [(index, 0, 0)]).tobytes()
                author.score.take_samples(Samples("art", index, readings, ["body0"], []))
    return tmp_path / "lossy.mcap"


def test_check_finds_gaps_and_a_file_that_was_cut_short(lossy):
    assert "gap in sensors/art from 2.900 to 3.100 s: 1 lost" in describe_file(str(lossy))
    lossy.write_bytes(lossy.read_bytes()[: Recording(lossy)._chunks_of("frames").places[3].offset + 50])
    heading, note, frames, *_ = describe_file(str(lossy))
    assert ("7.100 s" in heading, "cut short" in note, frames[:10]) == (True, True, "frames: 72")


def test_damage_is_an_error_that_says_what_is_still_good(lossy):
    chunk, content = Recording(lossy)._chunks_of("frames").places[2], bytearray(lossy.read_bytes())
    content[chunk.offset + chunk.length - 20] ^= 0xFF
    lossy.write_bytes(content)
    with pytest.raises(
        SetupError, match=r"(?s)99 readings.*frames: good until 4\.\d+ s; lossy.mcap is damaged"
    ):
        describe_file(str(lossy))
    assert "is damaged" in Shell(lossy.parent)("export", "csv", "lossy.mcap", status=1)
    Shell(lossy.parent)("export", "csv", "lossy.mcap", "--end", 2)
    Shell(lossy.parent)("export", "parquet", "lossy.mcap", "--start", 9.1)
    lossy.write_text("no recording")
    with pytest.raises(Refusal, match="not an MCAP file"):
        describe_file(str(lossy))
