import io
import struct
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cyclorama_core.display.calibration import even_grid
from cyclorama_core.display.calibration_files import find_file, load_calibrations
from cyclorama_core.display.mpcdi import Mpcdi
from cyclorama_core.display.warp_files import bourke_mesh, obj_mesh, pfm_mesh, read_pfm, read_sciss
from cyclorama_core.xml import parse_xml
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.screens import Warp
from cyclorama_proto.site import Site

FROM_THE_TOP = np.dstack([even_grid(3, 2), np.full((2, 3), np.nan)])
BOURKE = b"2\n2 2\n-2 -1 0 0 1\n2 -1 1 0 1\n-2 1 0 1 0.5\n2 1 1 1 1\n"
OBJ = b"v -1 -1 0\nv 1 -1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
SCISS = (
    struct.pack("<3sBI4f3f4f2I", b"SGC", 1, 0, 0, 0, 0, 1, 0, 1, 0, 30, -20, -40, 40, 2, 2)
    + np.array([[x, 1 - y, 0, x, y, 0] for y in (0, 1) for x in (0, 1)], "<f4").tobytes()
    + struct.pack("<5I", 4, 0, 1, 2, 3)
)


def pfm(cells, order="<", newline="\n"):
    header = newline.join(["PF", f"{cells.shape[1]} {cells.shape[0]}", "-1.0" if order == "<" else "1.0", ""])
    return header.encode() + cells.astype(f"{order}f4").tobytes()


def assert_unwarped(mesh):
    assert len(mesh.triangles)
    assert np.allclose(mesh.vertices[:, :2], mesh.vertices[:, 2:4], atol=1e-6)


def test_every_format_can_say_that_nothing_moves():
    assert_unwarped(pfm_mesh(read_pfm(pfm(FROM_THE_TOP)), Warp(file="")))
    assert_unwarped(pfm_mesh(FROM_THE_TOP, Warp(file="", rows_from="bottom", v_from="bottom")))
    assert_unwarped(pfm_mesh(FROM_THE_TOP[::-1], Warp(file="", v_from="bottom")))
    assert_unwarped(pfm_mesh(np.zeros((2, 2, 3)), Warp(file="")))
    assert_unwarped(bourke_mesh(b"\xef\xbb\xbf" + BOURKE.replace(b"\n", b"\r\n"), 2))
    assert_unwarped(obj_mesh(OBJ))
    assert_unwarped(read_sciss(SCISS)[0])


@given(st.binary(min_size=48, max_size=48), st.sampled_from("<>"), st.sampled_from(["\n", "\r\n"]))
def test_a_pfm_reads_back_whatever_its_first_bytes(data, order, newline):
    header = pfm(np.zeros((2, 2, 3)), order, newline)[:-48]
    assert read_pfm(header + data).tobytes() == data


def test_offsets_move_the_picture_and_unused_cells_are_left_out():
    assert pfm_mesh(np.full((2, 2, 3), 0.1), Warp(file="")).vertices[0, :4] == pytest.approx([0.1, 0.1, 0, 0])
    cells = FROM_THE_TOP.copy()
    cells[0, 0] = np.nan
    assert len(pfm_mesh(cells, Warp(file="")).triangles) == 2
    assert len(bourke_mesh(BOURKE.replace(b"0.5", b"-1"), 2).triangles) == 0


READERS = [
    (pfm(FROM_THE_TOP), lambda content: pfm_mesh(read_pfm(content), Warp(file=""))),
    (BOURKE, lambda content: bourke_mesh(content, 2)),
    (SCISS, lambda content: read_sciss(content)[0]),
    (OBJ, obj_mesh),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("sound", "read"), READERS, ids=["pfm", "bourke", "sciss", "obj"])
@settings(max_examples=50)
@given(st.data())
def test_damage_is_refused_or_gives_a_sound_mesh(sound, read, data):
    at = data.draw(st.integers(0, len(sound)))
    patch = data.draw(st.binary(max_size=4) | st.sampled_from([b"nan", b"1e99", b"-", b"\xff\xff\xff\x7f"]))
    with suppress(Refusal):
        mesh = read(sound[:at] + patch + sound[at + data.draw(st.sampled_from([0, len(patch), 999])) :])
        assert np.isfinite(mesh.vertices).all()
        assert (mesh.triangles < len(mesh.vertices)).all()


def test_the_real_meshes(shared_data):
    folder = shared_data / "displays"
    mirror = bourke_mesh((folder / "sgct/mesh/standard_16x9.data").read_bytes(), 16 / 9)
    assert mirror.vertices[[0, -1], :2] == pytest.approx(np.array([[0, 0], [1, 1]]), abs=1e-4)
    mapped = pfm_mesh(
        read_pfm((folder / "sgct/mesh/surface1.pfm").read_bytes()), Warp(file="", v_from="bottom")
    )
    assert mapped.vertices[-100, :4] == pytest.approx([0, 1, 0.2422, 0.9976], abs=1e-4)
    mesh, view = read_sciss((folder / "sgct-xml/dome/channel1_planar.sgc").read_bytes())
    assert view.angles == pytest.approx((36.07, -32.11, -47.32, 47.52), abs=0.01)
    a, b = (
        mesh.vertices[mesh.triangles[:, corner], :2] - mesh.vertices[mesh.triangles[:, 0], :2]
        for corner in (1, 2)
    )
    assert np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]).sum() / 2 == pytest.approx(1, abs=0.01)
    assert Mpcdi(folder / "mpcdi/correction_mesh.mpcdi").region(None).entry("alphamap") is None


def zipped_surface(path, unit="mm", warp="Warps\\A.PFM"):
    Image.new("L", (2, 2), 128).save(mask := io.BytesIO(), "PNG")
    frame = {"pitch": (1, 0, 0), "yaw": (0, 0, -1), "roll": (0, 1, 0)}
    axes = "".join(f"<{k}{a}>{v}</{k}{a}>" for k, vs in frame.items() for a, v in zip("xyz", vs, strict=True))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("set/warps/a.pfm", pfm(np.full((2, 2, 3), (1000, 2000, 3000))))
        archive.writestr("set/a.png", mask.getvalue())
        archive.writestr(
            "set/mpcdi.xml",
            f"""<MPCDI profile="a3"><display><buffer><region id="a"><coordinateFrame>{axes}</coordinateFrame>
            </region></buffer></display><fileset region="a"><geometryWarpFile><path>{warp}</path>
            <geometricUnit>{unit}</geometricUnit></geometryWarpFile>
            <alphaMap><path>a.png</path><gammaEmbedded>1.8</gammaEmbedded></alphaMap></fileset></MPCDI>""",
        )
    site = Site(name="lab", screens={"a": {"projection": "surface", "warp": path.name}})
    return load_calibrations(site, path.with_name("lab.toml"))["a"]


def test_an_mpcdi_surface_arrives_in_metres_and_site_axes(tmp_path):
    calibration = zipped_surface(tmp_path / "a.mpcdi")
    assert calibration.mesh.vertices[0, 2:5] == pytest.approx([1, 3, -2])
    assert calibration.blend.gamma == 1.8


@pytest.mark.parametrize(
    ("change", "words"), [({"unit": "rod"}, "'rod' is no length"), ({"warp": "b.pfm"}, "b.pfm")]
)
def test_a_faulty_mpcdi_names_the_cause(tmp_path, change, words):
    with pytest.raises(SetupError, match=f"screens.a.warp: a.mpcdi: .*{words}"):
        zipped_surface(tmp_path / "a.mpcdi", **change)


@pytest.mark.parametrize(
    "written", ["Masks/A.png", "masks\\a.PNG", "D:/sgct/MASKS/a.png", "/gone/masks/a.png"]
)
def test_a_file_is_found_as_another_machine_wrote_it(tmp_path, written):
    (tmp_path / "Masks").mkdir()
    (tmp_path / "Masks" / "A.png").touch()
    assert find_file(written, tmp_path).samefile(tmp_path / "Masks" / "A.png")


@pytest.mark.parametrize("written", ["", ".", "a\0b", "x" * 5000, "~nobody-at-all/a.png"])
def test_odd_paths_are_refused(tmp_path, written):
    with pytest.raises(Refusal):
        find_file(written, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xml_as_editors_save_it(encoding):
    root = parse_xml('\r\n<?xml version="1.0" encoding="utf-8"?><A xmlns="x" B=" é "/>'.encode(encoding))
    assert (root.name, root.value("b")) == ("a", "é")


@pytest.mark.parametrize(
    "content",
    [
        b"<a>" * 99 + b"</a>" * 99,
        b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
        b"<a>" + b" " * 3_000_000,
        b"<a",
    ],
    ids=["deep", "entities", "large", "cut off"],
)
def test_xml_that_is_refused(content):
    with pytest.raises(Refusal):
        parse_xml(content)
