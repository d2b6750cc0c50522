import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_cli.check import describe_file
from cyclorama_cli.layouts.frusta import to_angles
from cyclorama_cli.layouts.importing import import_layout
from cyclorama_core.pose.algebra import rotate
from cyclorama_proto.errors import SetupError
from cyclorama_proto.values import from_angles


def xyz(*values):
    return dict(zip("xyz", values, strict=False))


PLANE = {
    "type": "ProjectionPlane",
    "lowerleft": xyz(-2, 0, -2),
    "upperleft": xyz(-2, 2, -2),
    "upperright": xyz(2, 2, -2),
}
PVX = """<pvx><Process Type="server"><EyeSeparation Value="0.07"/>
<Machine Name="Tile" Environment="DISPLAY=wall-1:0.1" Geometry="800x400+10+20" StereoType="Left" Coverable="1"
 LowerLeft="-2 0 -2" LowerRight="2 0 -2" UpperRight="2 2 -2"/>
<Machine Name="Tile" Geometry="1600x400+0+0" StereoType="SplitViewportHorizontal" ViewerId="1"
 LowerLeft="-2 0 -2" LowerRight="2 0 -2" UpperRight="2 2 -2"/></Process></pvx>"""
MPCDI = """<MPCDI profile="{}"><display><buffer id="b" Xresolution="1800" Yresolution="1000">
<region id="L" x="0" y="0" xsize="0.555556" ysize="0.5" Xresolution="1000" Yresolution="500"><frustum>
<yaw>90</yaw><pitch>0</pitch><roll>0</roll><leftAngle>-45</leftAngle><rightAngle>45</rightAngle>
<downAngle>0</downAngle><upAngle>45</upAngle></frustum></region>
<region id="R" x="0.444444" y="0" xsize="0.555556" ysize="0.5" Xresolution="1000" Yresolution="500"><frustum>
<leftAngle>-45</leftAngle><rightAngle>45</rightAngle><downAngle>0</downAngle><upAngle>45</upAngle></frustum>
</region></buffer></display></MPCDI>"""


def sgct(viewports=({},), window=None, **cluster):
    window = {"size": xyz(800, 400), "viewports": [{"projection": PLANE} | each for each in viewports]} | (
        window or {}
    )
    users = [{"pos": xyz(0, 1.7, 0), "eyeseparation": 0.07}]
    return {"nodes": [{"address": "localhost", "windows": [window]}], "users": users} | cluster


def ndisplay(kind="simple", parameters=None, screen=None, camera=None):
    viewport = {"camera": "eye", "region": {"x": 0, "y": 100, "w": 400, "h": 200}, "bufferRatio": 0.5}
    viewport["projectionPolicy"] = {"type": kind, "parameters": parameters or {"screen": "Wall"}}
    scene = {
        "xforms": {"glasses": {"location": xyz(0, 0, 170)}},
        "cameras": {"eye": {"parentId": "glasses", "interpupillaryDistance": 7} | (camera or {})},
        "screens": {
            "wall": {"size": {"width": 400, "height": 200}, "location": xyz(200, 0, 100)} | (screen or {})
        },
    }
    node = {"host": "pc", "window": {"x": 0, "y": 0, "w": 800, "h": 400}, "viewports": {"vp_wall": viewport}}
    cluster = {
        "masterNode": {"id": "a"},
        "sync": {"renderSyncPolicy": {"type": "Nvidia"}},
        "nodes": {"a": node},
    }
    return {"nDisplay": {"version": "4.27", "scene": scene, "cluster": cluster}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("layouts")


@pytest.fixture(scope="module")
def convert(folder):
    def convert(content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / "lab.json").write_bytes(text.encode(encoding))
        imported = import_layout(folder / "lab.json")
        (folder / "lab.toml").write_text(imported.text, "utf-8")
        describe_file(str(folder / "lab.toml"))
        return imported

    return convert


def only_screen(imported):
    (screen,) = imported.site.screens.values()
    return screen


def has_note(imported, words):
    return any(words in note for note in imported.notes)


def test_the_text_is_as_a_person_would_type_it(convert):
    assert convert(sgct(window={"fxaa": True, "msaa": 4, "res": xyz(1600, 800), "monitor": 1})).text == (
        "# Imported from lab.json (SGCT).\n# - These settings are not carried over: windows.fxaa.\n\n"
        'name = "lab"\n\n[screens.front]\nlower_left = [-2, 0, -2]\nlower_right = [2, 0, -2]\n'
        "upper_left = [-2, 2, -2]\nresolution = [800, 400]\nantialiasing = 4\n"
        "render_resolution = [1600, 800]\n"
        "display = 1\n\n[participants.main]\nhead_at_rest = [0, 1.7, 0]\neye_separation = 0.07\n"
    )


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("active", ("quad-buffer", False, (800, 400))),
        ("Side_By_Side_Inverted", ("side-by-side", True, (400, 400))),
        ("top_bottom", ("top-and-bottom", False, (800, 200))),
        ("vertical_interlaced_inverted", ("row-interlaced", True, (800, 400))),
        ("anaglyph_wimmer", ("anaglyph", False, (800, 400))),
    ],
)
def test_sgct_stereo(convert, theirs, ours):
    screen = only_screen(convert(sgct(window={"stereo": theirs})))
    assert (screen.stereo, screen.swap_eyes, screen.resolution) == ours


def test_sgct_halves_the_window_between_the_eyes_and_mirrors_all_of_it(convert):
    lower_left = {"pos": xyz(0, 0), "size": xyz(0.5, 0.25)}
    left, right = convert(
        sgct([lower_left], {"stereo": "side_by_side", "mirrorx": True})
    ).site.screens.values()
    assert (left.stereo, left.area, left.flip) == ("left-eye", (0.75, 0.75, 0.25, 0.25), "horizontal")
    assert (right.stereo, right.area, right.window) == (
        "right-eye",
        (0.25, 0.75, 0.25, 0.25),
        "front_left_eye",
    )


def test_sgct_users_become_participants(convert):
    users = [{"pos": xyz(0, 1.7, 0)}, {"name": "Guest 1", "pos": xyz(1, 1.2, 0)}, {"name": "unused"}]
    site = convert(sgct([{}, {"user": "Guest 1"}], users=users)).site
    assert [site.viewer_of(name) for name in site.screens] == list(site.participants) == ["main", "guest_1"]
    assert site.participants["guest_1"].head_at_rest == (1, 1.2, 0)


def test_sgct_angles_turn_right_then_up(convert):
    planar = {"type": "PlanarProjection", "fov": {"hfov": 90, "vfov": 90, "down": 0}, "distance": 2}
    planar |= {"orientation": {"yaw": 90, "pitch": 0, "roll": 0}, "offset": xyz(0, 1, 0)}
    assert only_screen(convert(sgct([{"projection": planar}]))).corners == ((2, 1, -2), (2, 1, 2), (2, 3, -2))


def test_sgct_domes(convert):
    fisheye = {"type": "FisheyeProjection", "tilt": 30, "fov": 165, "quality": "2k", "diameter": 10}
    dome = only_screen(convert(sgct([{"projection": fisheye}])))
    assert rotate(dome.rotation, (0, 1, 0)) == pytest.approx((0, 0.75**0.5, -0.5))
    assert (dome.field_of_view, dome.radius, dome.render_resolution) == (165, 5, (2048, 2048))
    assert list(convert(sgct([{"projection": {"type": "EquirectangularProjection"}}])).site.screens) == [
        "panorama"
    ]


def test_a_world_point_stays_on_its_spot_of_the_screen_under_a_scene_transform(convert):
    scene = {"offset": xyz(0, 0, -1), "orientation": {"yaw": 0, "pitch": 30, "roll": 0}}
    imported = convert(sgct(scene=scene))
    world_point = np.array(only_screen(imported).lower_left)
    assert rotate(from_angles(pitch=30), world_point + (0, 0, -1)) == pytest.approx((-2, 0, -2), abs=1e-3)
    assert has_note(imported, "has moved the screens")


def test_what_cannot_be_carried_over_is_listed(convert, folder):
    (folder / "cut.data").write_text("2\n9 9\n")
    cylinder = {"projection": {"type": "CylindricalProjection"}}
    imported = convert(
        sgct([{"mesh": "C:\\x\\CUT.data", "blendmask": "gone.png", "overlay": "a.png"}, cylinder])
    )
    assert (only_screen(imported).warp, only_screen(imported).blend_mask) == (None, None)
    for words in ("gone.png is left out", "it is cut off", "viewports.overlay", "CylindricalProjection"):
        assert has_note(imported, words)


def test_sgct_xml_has_its_own_spellings(convert):
    imported = convert(
        """<Cluster><Node ip="a" swapLock="true"><Window fullScreen="true" numberOfSamples="16">
        <Size x="8" y="8"/><Viewport eye="right"><PlanarProjection>
        <FOV down="45" left="45" right="45" up="45"/>
        <Orientation heading="-90"/></PlanarProjection></Viewport></Window></Node></Cluster>"""
    )
    left = imported.site.screens["left"]
    assert (left.lower_left, left.stereo, left.antialiasing) == ((-10, -10, 10), "right-eye", 8)
    assert left.swap_group and left.fullscreen and left.node is None


def test_ndisplay_units_axes_and_window(convert):
    imported = convert(ndisplay(camera={"stereoOffset": "Left", "swapEyes": True}))
    wall, main = imported.site.screens["wall"], imported.site.participants["main"]
    assert wall.corners == ((-2, 0, -2), (2, 0, -2), (-2, 2, -2))
    assert (wall.area, wall.viewport, wall.render_resolution) == (
        (0, 0.25, 0.5, 0.5),
        (0, 0, 800, 400),
        (200, 100),
    )
    assert (wall.eyes, wall.swap_group, main.head_at_rest, main.eye_separation) == (
        (1,),
        True,
        (0, 1.7, 0),
        0.07,
    )


def test_ndisplay_roll_lowers_the_right_side(convert):
    wall = only_screen(convert(ndisplay(screen={"rotation": {"pitch": 0, "yaw": 0, "roll": 90}})))
    assert np.subtract(wall.lower_right, wall.lower_left).tolist() == [0, -4, 0]


def test_ndisplay_policies(convert, folder):
    worn = only_screen(convert(ndisplay(screen={"parentId": "glasses", "location": xyz(100, 0, 0)})))
    assert (worn.mounted_on, worn.lower_left) == ("head", (-2, -1, -1))
    assert only_screen(convert(ndisplay("camera"))).projection == "camera"
    manual = ndisplay("manual", {"frustum": "l=-45, r=45, t=45, b=0", "rot": "P=0,Y=90,R=0"})
    (folder / "set.xml").write_text(MPCDI.format("3d"))
    for layout in (manual, ndisplay("mpcdi", {"file": "D:\\set.xml", "buffer": "b", "region": "L"})):
        assert only_screen(convert(layout)).corners == ((10, 1.7, -10), (10, 1.7, 10), (10, 11.7, -10))


def test_paraview(convert):
    imported = convert(PVX)
    first, second = imported.site.screens.values()
    assert (first.upper_left, first.node, first.display) == ((-2, 2, -2), "wall-1", ":0.1")
    assert (first.viewport, first.stereo, second.resolution) == ((10, 20, 800, 400), "left-eye", (800, 400))
    assert imported.site.participants[second.viewer].eye_separation == 0.07
    assert has_note(imported, "Machine.coverable")


def test_mpcdi_profiles(convert):
    left, right = convert(MPCDI.format("2d")).site.screens.values()
    assert (left.upper_left, left.size, right.lower_right) == ((-1.8, 2.6, -2.5), (2, 1), (1.8, 1.6, -2.5))
    assert left.soft_edges and right.soft_edges
    assert convert(MPCDI.format("3D")).site.screens["l"].lower_left == (10, 1.6, -10)


def test_an_mpcdi_file_with_points_becomes_surfaces(convert, folder):
    (folder / "p.pfm").write_bytes(b"PF\n2 2\n-1\n" + np.arange(12, dtype="<f4").tobytes())
    files = '<fileset region="L"><geometryWarpFile><path>p.pfm</path></geometryWarpFile></fileset></MPCDI>'
    (folder / "set.mpcdi.xml").write_text(MPCDI.format("sl").replace("</MPCDI>", files))
    imported = import_layout(folder / "set.mpcdi.xml")
    assert (only_screen(imported).projection, only_screen(imported).warp.region) == ("surface", "L")
    assert has_note(imported, "region R is left out")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [json.dumps(ndisplay(), indent=1), PVX], ids=["json", "xml"])
def test_files_as_people_save_them(convert, text, encoding):
    assert convert(text.replace("\n", "\r\n"), encoding).text == convert(text).text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "it is empty"),
        ("[screen] id=a", "not a layout"),
        ('{"nodes": [', "cut off"),
        ('{"nodes":' + "[" * 200_000, "nested too deeply"),
        ("{" + " " * 3_000_000, "limit of 2 MB"),
        (sgct([{}] * 300), "limit of 256"),
        (sgct(window={"stereo": "side_by_sid"}), r"windows\[0\].stereo: .*did you mean 'side_by_side'"),
        (sgct(window={"size": xyz("1,5", 1)}), r"windows\[0\].size.x: expected a number"),
        (
            sgct([{"projection": PLANE | {"upperright": xyz(-2, 2, -2)}}]),
            r"viewports\[0\]: lower_right is the same",
        ),
        (ndisplay(screen={"parentId": "wall"}), "screens.wall.parentId: its parents form a loop"),
        (ndisplay(parameters={"screen": "wal"}), "parameters.screen: .*did you mean 'wall'"),
        (ndisplay("easyblend"), "no screen that can be carried over.*easyblend"),
        (MPCDI.format("4d"), "profile: '4d' is not known"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_and_the_field(convert, content, words):
    with pytest.raises(SetupError, match=f"lab.json: .*{words}"):
        convert(content)


@given(st.floats(-180, 180), st.floats(-90, 90), st.floats(-180, 180))
def test_angles_give_the_rotation_back(yaw, pitch, roll):
    rotation = from_angles(yaw, pitch, roll)
    assert abs(np.dot(from_angles(**to_angles(rotation)), rotation)) == pytest.approx(1)


@settings(max_examples=30)
@given(st.text(st.sampled_from("\"'\n\r\\#[]=a\x00\x1b\x7f\u2028\ud800é"), min_size=1))
def test_no_text_breaks_out_of_its_comment_or_string(convert, text):
    layout = sgct([{"name": text, "mesh": text, "user": text + "u", text: 1}], users=[{"name": text + "u"}])
    layout["nodes"].append(sgct()["nodes"][0] | {"address": text})
    imported = convert(layout | {"users": [{"name": (text + "u").strip()}]})
    assert len(imported.site.screens) == 2
    assert imported.text.replace("\n", "").isprintable()


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ():
        yield tree, key
        yield from places(tree[key])


@pytest.mark.filterwarnings("error")
@settings(max_examples=50)
@given(
    st.data(), st.sampled_from([None, [], {}, "", "x", True, 0, -1, 1e-9, 1e8, 10**400, float("nan"), [{}]])
)
def test_any_wrong_json_value_is_refused_in_a_line_or_passes_the_check(convert, data, value):
    layout = json.loads(json.dumps(data.draw(st.sampled_from([sgct([{"size": xyz(1, 1)}]), ndisplay()]))))
    every = list(places(layout))
    parent, key = every[data.draw(st.integers(0, len(every) - 1))]
    parent[key] = value
    assert_imported_or_refused(convert, layout)


@pytest.mark.filterwarnings("error")
@settings(max_examples=50)
@given(
    st.sampled_from([PVX, MPCDI.format("2d"), MPCDI.format("3d")]),
    st.integers(0, 99),
    st.sampled_from(["", "0", "-1", "nan", "1e9", "x", "0 0 0"]),
)
def test_any_wrong_xml_value_is_refused_in_a_line_or_passes_the_check(convert, text, which, value):
    parts = text.split('"')
    parts[2 * (which % (len(parts) // 2)) + 1] = value
    assert_imported_or_refused(convert, '"'.join(parts))


def assert_imported_or_refused(convert, content):
    try:
        convert(content)
    except SetupError as error:
        assert "lab.json: " in str(error) and "\n" not in str(error)
