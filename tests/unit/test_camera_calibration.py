import json
import random
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cyclorama_cli.calibration.camera import take_lens
from cyclorama_cli.calibration.fitting import BadSample
from cyclorama_cli.calibration.lens_files import read_lens
from cyclorama_cli.calibration.resection import find_camera
from cyclorama_core.site_file import load_site, parse_site
from cyclorama_proto.errors import Refusal, SetupError

MATRIX, TERMS = [600.5, 0, 310.25, 0, 590, 250, 0, 0, 1], [-0.2, 0.1, 0.001, -0.002, 0.03]
LENS = {"size": (640, 480), "focal": (600.5, 590), "centre": (310.25, 250), "distortion": (*TERMS,)}
SIZED = "image_width: 640\nimage_height: 480\n"
FILES = {
    "ros.yaml": f"{SIZED}camera_matrix:\n  rows: 3\n  cols: 3\n  data: {MATRIX}\n"
    f"distortion_model: plumb_bob\ndistortion_coefficients:\n  rows: 1\n  cols: 5\n  data: {TERMS}\n",
    "echoed.txt": f"height: 480\nwidth: 640\ndistortion_model: plumb_bob\nd: {TERMS}\nk: {MATRIX}\n---\n",
    "opencv.yml": f"%YAML:1.0\n---\n{SIZED}camera_matrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n"
    "   data: [ 6.005e+02, 0., 3.1025e+02, 0.,\n       590., 250., 0., 0., 1. ]\n"
    f"distortion_coefficients: !!opencv-matrix\n   rows: 5\n   cols: 1\n   dt: d\n   data: {TERMS}\n",
    "opencv.xml": '<?xml version="1.0"?>\n<opencv_storage><image_width>640</image_width>'
    '<image_height>480</image_height><Camera_Matrix type_id="opencv-matrix"><rows>3</rows>'
    f"<data>\n {' '.join(map(str, MATRIX))}</data></Camera_Matrix><distortion_coefficients>"
    f"<data>{' '.join(map(str, TERMS))}</data></distortion_coefficients></opencv_storage>",
    "numpy.json": json.dumps(
        {"mtx": np.reshape(MATRIX, (3, 3)).tolist(), "dist": [TERMS], "width": 640, "height": 480},
        indent="\t",
    ),
}
SITE = 'name = "lab"\n[screens.view]  # the observer\nprojection = "camera"\n'
SPOTS = np.array([(-4, 3), (4, 3), (4, -3), (-4, -3), (0, 2), (3, 0), (0, -2), (-3, 0)]) / 10


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_each_way_to_save_a_lens_gives_the_same(tmp_path, name):
    assert read_lens(saved(tmp_path, name, FILES[name])) == LENS | {"fisheye": False}


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("image_width", "wide", "give --size"),
        ("plumb_bob", "double_sphere", "distortion_model must be"),
        ("plumb_bob", "equidistant", "fisheye has four terms"),
        (str(MATRIX), str(np.reshape(MATRIX, (3, 3)).T.ravel().tolist()), "row by row"),
        ("600.5", "600,5", "must have 9 numbers"),
        ("590", "nan", "finite"),
        (str(TERMS), str([0.1] * 14), "tilted"),
    ],
)
def test_a_lens_that_would_be_misread_is_refused(tmp_path, old, new, why):
    with pytest.raises(Refusal, match=why):
        read_lens(saved(tmp_path, "lens.yaml", FILES["ros.yaml"].replace(old, new)))


def test_a_damaged_file_is_read_or_refused(tmp_path):
    chance, refused = random.Random(1), 0
    for _ in range(200):
        text = list(chance.choice(list(FILES.values())))
        text[chance.randrange(len(text))] = chance.choice("[]{}<>:&*!-,\n 0e\0")
        try:
            assert min(read_lens(saved(tmp_path, "lens", "".join(text)))["focal"]) > 0
        except Refusal:
            refused += 1
    assert 50 < refused < 200


def test_a_lens_goes_into_the_site_file_beside_what_is_there(tmp_path):
    site = saved(tmp_path, "site.toml", SITE + 'see_through = "cam"\n[videos.cam]\ngenerated = true\n')
    take_lens(saved(tmp_path, "ros.yaml", FILES["ros.yaml"]), site, "view", False, None, False)
    camera = load_site(str(site)).screens["view"].see_through
    assert camera.model_dump(include={*LENS, "video"}) == LENS | {"video": "cam"}
    assert "# the observer" in site.read_text()


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ('see_through = "cam"\nstereo = "side-by-side"', "see_through_right"),
        ('see_through = {video = "cam", focal = [500, 500]}', "add size"),
        ('see_through = {video = "cam", delay = 50}', "delay"),
        ('see_through = {video = "cam", backdrop = "grey"}', "no hue"),
    ],
)
def test_a_camera_that_cannot_work_is_refused(lines, why):
    with pytest.raises((SetupError, Refusal), match=why):
        parse_site(SITE + lines, Path("site.toml"))


def sightings(seed):
    chance = np.random.default_rng(seed)
    place, turn = chance.uniform(-2, 2, 3), Rotation.from_quat(chance.normal(size=4))
    points = np.column_stack([SPOTS, -np.ones(8)]) * np.tile([[0.6], [1.6]], (4, 1))
    return place, turn, place + turn.apply(points) + chance.normal(0, 0.001, (8, 3))


@pytest.mark.parametrize("seed", range(2))
def test_a_camera_is_found_however_it_is_turned(seed):
    place, turn, points = sightings(seed)
    pose, errors = find_camera(points, SPOTS, 0.02)
    assert np.abs(pose[:3] - place).max() < 0.005
    assert np.degrees((turn.inv() * Rotation.from_quat(pose[3:])).magnitude()) < 0.3
    assert errors.max() < 0.005


def test_a_slip_is_blamed_on_its_step_and_a_wand_that_lay_still_is_refused():
    *_, points = sightings(0)
    points[5] += (0.1, -0.1, 0.1)
    with pytest.raises(BadSample) as blamed:
        find_camera(points, SPOTS, 0.02)
    assert blamed.value.index == 5
    with pytest.raises(SetupError, match="hardly moved"):
        find_camera(np.ones((8, 3)), SPOTS, 0.02)
