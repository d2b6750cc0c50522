import sys
from itertools import product

import numpy as np
import pytest
from vtkmodules import vtkCommonDataModel, vtkIOLegacy, vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkFiltersCore import vtkAppendFilter

from cyclorama import Refusal
from cyclorama.science.flow.files import read_flow
from cyclorama.science.flow.particles import probe
from cyclorama.science.flow.vtk_files import read_vtk
from cyclorama_cli.check import describe_file
from tests.support.flows import DATA, FIN, fin_by_vtk, needs_data, plot3d_file, sector

FORMS = ["text", *product("<>", (4, 8), (0, 4, 8))]


def write_pair(folder, form, count=2, is_counted=True, is_blanked=False, rank=3):
    blocks = [sector(0, 90, 5, 4), sector(90, 180, 7, 3)][:count]
    blocks = [block[0, :, :, 1:] for block in blocks] if rank == 2 else blocks
    shapes = [block.shape[:-1] for block in blocks]
    flags = [[(np.arange(np.prod(shape)) > 0).astype(int)] * is_blanked for shape in shapes]
    grid = [[block, *flag] for block, flag in zip(blocks, flags, strict=True)]
    solution = []
    for block in blocks:  # density 2, a velocity equal to the position, and pressure 3
        energy = 3 / 0.4 + (block**2).sum(axis=-1)
        solution += [[np.array([0.8, 2, 1e6, 7])], [2 + 0 * energy, 2 * block, energy]]
    (folder / "wing.xyz").write_bytes(plot3d_file(shapes, grid, form, is_counted))
    (folder / "wing.q").write_bytes(plot3d_file(shapes, solution, form, is_counted))
    return folder / "wing.xyz", blocks


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_every_layout_of_plot3d_is_recognised(tmp_path, form):
    for (count, is_counted), is_blanked, rank in product(
        [(1, False), (1, True), (2, True)], (False, True), (2, 3)
    ):
        path, blocks = write_pair(tmp_path, form, count, is_counted, is_blanked, rank)
        flow = read_flow(path)
        for points, block in zip(flow.grid.split(flow.grid.points), blocks, strict=True):
            assert np.allclose(points if rank == 3 else points[:, :, 0, :2], block, atol=1e-6)
        assert np.allclose(flow.velocity[:, :rank], flow.grid.points[:, :rank], atol=1e-6)
        assert np.allclose(flow["pressure"], 3) and flow.time == 7
        assert np.allclose(flow["Mach"], flow["speed"] / np.sqrt(1.4 * 3 / 2), atol=1e-5)
        assert (~flow.grid.is_open).sum() == is_blanked * count * (4 - rank)


def test_text_as_fortran_and_windows_write_it(tmp_path):
    text = "\ufeff2, 2, 2\r\n\r\n0.0D0 1.0d+00,0 1 0 1 0 1 0 0-1.0-1.0 2*0 2*-1\r\n3*0. 0.1-120 4*2.5E0\r\n"
    (path := tmp_path / "CUBE.X").write_bytes(text.encode())
    grid = read_flow(path).grid
    assert (grid.low.tolist(), grid.high.tolist()) == ([0, -1, 0], [1, 0, 2.5])


@pytest.mark.parametrize("form", ["text", ("<", 8, 4), (">", 4, 0)], ids=str)
@pytest.mark.parametrize("name", ["wing.xyz", "wing.q"])
def test_damaged_files_are_read_or_refused_by_name(tmp_path, form, name):
    path, chance = write_pair(tmp_path, form)[0], np.random.default_rng(0)
    whole = (tmp_path / name).read_bytes()
    for length in (0, 3, 17, len(whole) // 2, len(whole) - 40):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(Refusal, match=name):
            read_flow(path)
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[chance.integers(80)] = chance.integers(256)
        (tmp_path / name).write_bytes(damaged)
        try:
            assert describe_file(str(path))
        except Refusal as refusal:
            assert "wing." in str(refusal)


def test_either_file_finds_the_other(tmp_path):
    path, _ = write_pair(tmp_path, "text")
    assert "Mach" in read_flow(path.with_suffix(".q")).scalars
    other = path.with_suffix(".q").rename(tmp_path / "step.q")
    assert "nothing moves" in read_flow(path).notes[1] and "Mach" in read_flow(path, other).scalars
    with pytest.raises(Refusal, match="needs its grid beside it, such as step.xyz"):
        read_flow(other)


def rows(block):
    return numpy_to_vtk(np.ascontiguousarray(block.transpose(2, 1, 0, 3)).reshape(-1, 3), deep=True)


def with_velocity(data, block):
    (velocity := rows(block)).SetName("Velocity")
    data.GetPointData().AddArray(velocity)
    (cells := numpy_to_vtk(np.full(data.GetNumberOfCells(), 5.0), deep=True)).SetName("p")
    data.GetCellData().AddArray(cells)
    return data


def structured(block):
    data, points = vtkCommonDataModel.vtkStructuredGrid(), vtkPoints()
    points.SetData(rows(block))
    data.SetDimensions(*block.shape[:3])
    data.SetPoints(points)
    return with_velocity(data, block)


def write_vtk(path):
    """The velocity equals the position."""
    box = np.moveaxis(np.indices((4, 3, 5), float), 0, -1)
    data, writer = structured(sector(0, 90)), vtkIOXML.vtkXMLDataObjectWriter()
    if path.suffix == ".vtk":
        writer = vtkIOLegacy.vtkDataSetWriter()
    elif path.suffix == ".vtm":
        data, writer = vtkCommonDataModel.vtkMultiBlockDataSet(), vtkIOXML.vtkXMLMultiBlockDataWriter()
        for number, block in enumerate([sector(90, 180), sector(0, 90)]):
            data.SetBlock(number, structured(block))
    elif path.suffix == ".vtu":
        (joiner := vtkAppendFilter()).AddInputData(data)
        joiner.Update()
        data = joiner.GetOutput()
    elif path.suffix in (".vti", ".vtr"):
        data = (
            vtkCommonDataModel.vtkImageData()
            if path.suffix == ".vti"
            else vtkCommonDataModel.vtkRectilinearGrid()
        )
        data.SetDimensions(*box.shape[:3])
        for axis, count in zip("XYZ" * (path.suffix == ".vtr"), box.shape, strict=False):
            getattr(data, f"Set{axis}Coordinates")(numpy_to_vtk(np.arange(count, dtype=float), deep=True))
        with_velocity(data, box)
    writer.SetFileName(str(path))
    writer.SetInputData(data)
    writer.Write()


@pytest.mark.parametrize("suffix", [".vtk", ".vts", ".vtr", ".vti", ".vtm", ".vtu"])
def test_vtk_files_are_read(tmp_path, suffix):
    write_vtk(path := tmp_path / f"flow{suffix}")
    flow = read_flow(path) if suffix == ".vtm" else read_vtk(path, 1, "x")  # the first starts a process
    inside, outside = probe(flow, [(2, 1, 1.1), (2, -5, 0)])
    assert inside == pytest.approx((2, 1, 1.1), abs=1e-3) and np.isnan(outside).all()
    assert np.allclose(flow["p"][flow.grid.is_open], 5) and set(flow.scalars) == {"p", "speed"}


@pytest.mark.parametrize("suffix", [".vtk", ".vts"])
def test_a_vtk_file_that_is_cut_off_is_refused(tmp_path, suffix):
    write_vtk(path := tmp_path / f"flow{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(Refusal, match="VTK cannot read it"):
        read_flow(path)


def test_without_vtk_there_is_a_hint(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vtkmodules", None)
    (path := tmp_path / "a.vtk").touch()
    with pytest.raises(Refusal, match=r"pip install '\.\[vtk\]'"):
        read_flow(path)


@needs_data
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("plot3d/bluntfinxyz.bin", "big-endian, single precision, no Fortran record markers; Mach 2.95"),
        ("plot3d/bluntfinq.bin", "1 block (40 x 32 x 32)"),
        ("plot3d/multi-ascii.xyz", "2 blocks (8 x 12 x 12, 8 x 12 x 12)"),
        ("plot3d/multi-ascii.q", "pressure: 0.2595 to 9.605"),
        ("office.binary.vtk", "the velocity is 'vectors'"),
    ],
)
def test_real_files_pass_check(name, said):
    assert said in "\n".join(describe_file(str(DATA / name)))


@needs_data
def test_the_blunt_fin_has_the_values_that_vtk_derives():
    flow, theirs = read_flow(FIN), fin_by_vtk(110, 112, 120).GetPointData()
    for name, ours in {
        "Velocity": flow.velocity,
        "Pressure": flow["pressure"],
        "MachNumber": flow["Mach"],
    }.items():
        values = vtk_to_numpy(theirs.GetArray(name)).reshape(32, 32, 40, -1).transpose(2, 1, 0, 3)
        assert np.allclose(ours.ravel(), values.ravel(), atol=1e-4)
