"""The folder of recordings, into which people also copy files."""

import pytest

from cyclorama_proto.errors import Refusal
from cyclorama_recorder.library import Library


def test_renaming_replaces_no_file_that_differs_only_in_case(tmp_path):
    library = Library(tmp_path)
    for name in ("Trial", "trial"):
        (tmp_path / f"{name}.mcap").write_text(name)
    if len(library.names()) == 1:
        pytest.skip("this disk does not tell case")
    with pytest.raises(Refusal, match="already"):
        library.rename(library.path("Trial"), "trial")
    library.rename(library.path("Trial"), "take 1.5")
    library.rename(library.path("take 1.5"), "Take 1.5")
    assert {name: library.path(name).read_text() for name in library.names()} == {
        "Take 1.5": "Trial",
        "trial": "trial",
    }


def test_a_file_that_is_gone_does_not_hide_the_others(tmp_path):
    (tmp_path / "gone.mcap").symlink_to(tmp_path / "nothing")
    (tmp_path / "here.mcap").write_text("")
    assert [each["name"] for each in Library(tmp_path).listing()] == ["here"]


def test_a_listing_opens_only_the_files_that_are_new_or_have_changed(tmp_path, monkeypatch):
    opened, library = [], Library(tmp_path)
    monkeypatch.setattr(
        "cyclorama_recorder.library._listed", lambda path, _: opened.append(path.stem) or {"name": ""}
    )
    for number in range(50):
        (tmp_path / f"{number}.mcap").touch()
    assert len(library.listing()) == len(opened) == 50
    opened.clear()
    (tmp_path / "7.mcap").write_text("longer")
    assert len(library.listing(without=tmp_path / "8.mcap")) == 49 and opened == ["7"]
