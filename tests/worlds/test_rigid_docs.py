import re
from pathlib import Path

import numpy as np
from pytest import approx
from scipy.spatial.transform import Rotation

PAGE = Path(__file__).parents[2] / "docs" / "rigid-bodies.md"


def test_the_examples_do_what_the_page_says(lab, world):
    made = {"world": world}
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(code, made)
    lab.step(5)
    assert made["ball"].position[1] == approx(0.78, abs=0.01)
    assert made["crate"].position == approx((2, 0.2, 0), abs=0.01)
    lower = made["lower"]
    tip = np.add(lower.position, Rotation.from_quat(lower.rotation).apply((0.2, 0, 0)))
    assert tip == approx(made["target"].position, abs=0.01) and not lab.faults
