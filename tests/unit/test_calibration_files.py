"""The files that `cyclorama calibrate` reads and writes."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_cli.calibration.points import parse_grid, parse_points, parse_pose, read_points, screen_corners
from cyclorama_cli.calibration.site_editor import edit, update_site_file
from cyclorama_core.site_file import load_site, parse_site
from cyclorama_proto.errors import Refusal, SetupError
from tests.support.sites import cave

POINTS = [("door", (-1.5, 0, 2)), ("wall plug", (1.25, 0.3, -1.5))]
CHANGES = {
    ("devices", "art", "transform"): {"position": [1.0, 2.0, 3.0], "rotation": [0.0, 1.0, 0.0, 0.0]},
    ("participants", "main", "wand", "offset"): [0.0, 0.0, -0.2],
}
BEFORE = """# Our lab
name = "lab"

[devices.art]   # on the ceiling
driver = "dtrack"

# Who is in it
[participants.main]
wand = "art.flystick0"  # the blue one
prediction = 0
"""
AFTER = """# Our lab
name = "lab"

[devices.art]   # on the ceiling
driver = "dtrack"
transform = {position = [1.0, 2.0, 3.0], rotation = [0.0, 1.0, 0.0, 0.0]}

# Who is in it
[participants.main]
wand = {sensor = "art.flystick0", offset = [0.0, 0.0, -0.2]}  # the blue one
prediction = 0
"""


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,z\ndoor,-1.5,0,2\nwall plug,1.25,0.3,-1.5",
        "# measured in May\ndoor -1.5 0 2\n\nwall plug \t 1.25  .3  \N{MINUS SIGN}1.5\n",
        'Survey 2\r\n;;;\r\nName;X;Y;Z;\r\n"door";-1,5;0;2;\r\nwall plug;1,25;0,3;-1,5;\r\n',
        "Z (mm)\tX (mm)\tY [cm]\tName\n2000\t-1500\t0\tdoor\n-1500\t1250\t30\twall plug",
        'name,x,y,z,note\ndoor,-1.5,0,2,checked\n"wall\nplug",1.25,0.3,-1.5,',
        'door, "-1,5", 0, 2\nwall plug, 1.25, 3e-1, -1.5',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_points_are_read_as_people_save_them(tmp_path, text, encoding):
    (file := tmp_path / "points.csv").write_bytes(text.encode(encoding))
    assert read_points(file) == [(name, pytest.approx(position)) for name, position in POINTS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1,2,3\nb,1,2", "line 2: expected a number such as -1.5, not 'b'"),
        ("a,1,5,0,2,5", "line 1: expected a name and three numbers"),
        ("x,y,z\n1,5,0,2,5", "line 2: has more cells than there are headings"),
        ("x,y,z\n1,nan,3", "line 2: expected a number"),
        ("x,y,z\n1500,0,0", r"far outside a room; give metres, or headings like x \(mm\)"),
        ("", "has 0 points"),
        ("1 2 3\n" * 65, "has 65 points"),
        (" " * 70_000, "over 64 kB"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_points_are_refused_by_line(tmp_path, text, message):
    (file := tmp_path / "points.csv").write_text(text)
    with pytest.raises(Refusal, match=message):
        read_points(file)


@given(st.text('xyz019.,;-e "\t\r\n\0#', max_size=60))
def test_any_text_gives_points_or_a_refusal(text):
    with suppress(Refusal):
        assert all(len(point.position) == 3 for point in parse_points(text))


def test_the_example_in_the_docs_is_read():
    page = (Path(__file__).parents[2] / "docs" / "calibration.md").read_text()
    assert parse_points(page.partition("```csv")[2].partition("```")[0])[0] == ("door sill", (1.25, 0, 2.1))


def test_the_default_points_are_the_corners_within_reach_each_once():
    corners = screen_corners(load_site("cyberstage"))
    assert sorted(each.position for each in corners) == [(x, 0, z) for x in (-1.5, 1.5) for z in (-1.5, 1.5)]
    assert screen_corners(parse_site(cave(1), Path()))[-1].name == "the centre of the floor"


def test_a_corner_where_projectors_blend_is_not_asked_for():
    site = 'name = "wall"\n'
    for name, left, right in (("a", -2, 0.3), ("b", -0.3, 2)):
        site += f"[screens.{name}]\nlower_left = [{left}, 0, -2]\nlower_right = [{right}, 0, -2]\n"
        site += f"upper_left = [{left}, 2, -2]\nresolution = [230, 200]\nsoft_edges = true\n"
    corners = screen_corners(parse_site(site, Path()))
    assert sorted(each.position for each in corners) == [(x, y, -2) for x in (-2, 2) for y in (0, 2)]


def test_a_pose_is_typed_or_pasted_from_a_step():
    assert parse_pose("(-1.5, 0, 2).") == parse_pose("-1.5 0 2") == (-1.5, 0, 2, 0, 0, 0, 1)
    assert parse_pose("0 1 0  180 0 0") == pytest.approx((0, 1, 0, 0, 1, 0, 0))
    for text, words in (("1 2", "not 2 numbers"), ("1 2 up", "expected a number"), ("1 2 3 1e999 0 0", "")):
        with pytest.raises(ValueError, match=words or None):
            parse_pose(text)


def test_a_grid_is_typed_as_three_numbers_thrice():
    assert len(parse_grid("-1,0.5,-1", "[1, 2, 1]", "3x2x4").points()) == 24
    for low, counts, message in [
        ("0,0", "2,2,2", "--low"),
        ("0,0,1", "2,2,2", "high"),
        ("0,0,0", "1,2,2", "counts"),
    ]:
        with pytest.raises(Refusal, match=message):
            parse_grid(low, "1,1,1", counts)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_only_the_results_change_in_a_site_file(tmp_path, encoding, end):
    (file := tmp_path / "lab.toml").write_bytes(BEFORE.replace("\n", end).encode(encoding))
    file.chmod(0o664)
    (link := tmp_path / "link.toml").symlink_to(file)
    update_site_file(link, CHANGES)
    assert file.read_bytes() == AFTER.replace("\n", end).encode(encoding)
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize(
    "text",
    [
        '[Devices.art]\ndriver = "dtrack"\nTransform = {Position = [9, 9, 9]} # kept\n'
        '[PARTICIPANTS.main]\nWand = {sensor = "art.body0", OFFSET = [1, 1, 1]}',
        '[devices.art]\ndriver = "dtrack"\n[participants.main.wand]\nsensor = "art.body0"\n'
        "[devices.art.transform]\nposition = [9, 9, 9] # kept\nrotation = {yaw = 3}",
        'devices.art.driver = "dtrack" # kept\ndevices.art.transform.position = [9, 9, 9]\n'
        'participants.main.wand = "art.body0"',
        'devices = {art = {driver = "dtrack"}} # kept\n[participants]\nmain = {wand = "art.body0"}',
        '[devices]\nart.driver = "dtrack" # kept\nart.port = 1\n'
        '[participants]\nmain.wand.sensor = "art.body0"',
        '[devices.art]\ndriver = "dtrack" # kept\n[devices.art.joints]\nhips = 0\n'
        '[participants.main]\nwand = "art.body0"',
    ],
    ids=["case", "tables", "dotted", "inline", "dotted in tables", "subtable"],
)
def test_a_site_file_is_edited_however_it_is_laid_out(text):
    edited = edit(f'name = "lab"\n{text}', CHANGES)
    site = parse_site(edited, Path())
    assert site.devices["art"].transform.pose == (1, 2, 3, 0, 1, 0, 0) and "# kept" in edited
    assert site.participants["main"].wand.offset == (0, 0, -0.2)


def test_a_file_that_would_not_load_is_not_written(tmp_path):
    (file := tmp_path / "lab.toml").write_text(BEFORE)
    with pytest.raises(SetupError, match="did you mean 'port'"):
        update_site_file(file, {("devices", "art", "prot"): 1})
    assert file.read_text() == BEFORE
