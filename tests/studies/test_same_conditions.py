"""What `--study` holds fixed, a subject's measures, and a script's hash, without a lab."""

import hashlib
import runpy
import sys

import pytest

from cyclorama import Refusal, World
from cyclorama._running import connected
from cyclorama.testing import Simulation
from cyclorama_audio.budget import FixedBudget
from cyclorama_core.site_file import load_site
from cyclorama_gateway.access.study_lock import OPEN, is_open
from cyclorama_gateway.app import _ROUTES
from cyclorama_proto.errors import SetupError, checked
from cyclorama_proto.subject_measures import SubjectMeasures
from cyclorama_world import study_mode

SCRIPT = """
from cyclorama import World
from q_parts import near
world = World()
def later():
    import q_late
origin = world._origins.describe()
"""


def test_the_lock_opens_only_routes_that_exist_and_shuts_any_new_one():
    routes = {
        f"{method} {each.path}"
        for module in _ROUTES
        for each in module.router.routes
        for method in each.methods
    }
    assert routes >= OPEN
    assert not is_open("POST", "/something-new") and is_open("GET", "/something-new")
    opened = {
        route.split("/")[1] for route in routes if is_open(*route.split()) and not route.startswith("GET")
    }
    assert opened.isdisjoint({"entities", "scene", "bindings", "settings", "world", "screens", "recordings"})


def test_only_what_the_site_leaves_open_is_fixed():
    site = load_site("cyberstage")
    fixed = study_mode.fixed_site(site)
    assert {each.prediction for each in fixed.participants.values()} == {round(1 / site.frame_rate, 4)}
    assert {each.quality for each in fixed.screens.values()} == {"medium"}
    assert study_mode.fixed_site(load_site("desktop")).participants["main"].prediction == 0
    assert list(study_mode.fixed_settings(fixed)) == []


def test_the_variable_is_not_guessed_at(monkeypatch):
    for word, is_on in [("1", True), ("True ", True), ("", False), ("0", False)]:
        monkeypatch.setenv("CYCLORAMA_STUDY", word)
        assert study_mode.is_wanted() is is_on
    monkeypatch.setenv("CYCLORAMA_STUDY", "kitchen")
    with pytest.raises(SetupError, match="1 or 0"):
        study_mode.is_wanted()


def test_a_study_takes_no_guests(tmp_path):
    lab = Simulation(World(), frame_rate=20, guests=["far"])
    lab._home.setup.study, far = True, lab.guests.pop("far")
    far.data = tmp_path
    with lab:
        far.start()
        lab.step_until(lambda: "the host runs a study" in "".join(far.report.faults))
        assert not far.is_linked and not lab.world.entity("far.main.room").exists


def test_a_fixed_budget_drops_no_voice_under_load():
    budget = FixedBudget()
    for _ in range(10):
        budget.spent(2.0, 200, 200)
    assert budget.voices == 256 and budget.load > 0


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"eye_separation": 63}, "for 63 millimetres, give 0.063"),
        ({"eye_separation": 6.3}, "for 6.3 centimetres, give 0.063"),
        ({"eye_separation": 0}, "from 0.04 to 0.085"),
        ({"height": 172}, "for 172 centimetres, give 1.72"),
        ({"height": 5.9}, "from 0.7 to 2.5"),
    ],
)
def test_implausible_measures_are_refused(given, why):
    with pytest.raises(Refusal, match=why):
        checked(SubjectMeasures.model_validate, given)


def waiting_study():
    study = World("measured").study(record=False)
    study.world.participant().embody().measures = {"height": 1.9, "lengths": {"thigh": 0.5}}

    @study.on_run
    async def wait(run):
        await run.world.next_cue("end")

    return study


def measures_in(lab):
    return lab["main.room"].eye_separation, lab["main.body"]["measures"]


def test_measures_last_for_the_run_and_come_back_when_it_is_resumed():
    study = waiting_study()
    with Simulation(study.world, frame_rate=20) as lab:
        before = measures_in(lab)
        for how in ({"eye_separation": 0.055, "height": 1.3}, {"resume": True}):
            lab.world._tasks.call(lambda how=how: study.run("S1", **how))
            lab.step_until(lambda: measures_in(lab) == (0.055, {"height": 1.3}))
            lab.step(0.2)
            lab.world.participant().embody()
            lab.step(0.2)
            assert measures_in(lab) == (0.055, {"height": 1.3})
            study.current.stop()
            lab.step_until(lambda: not study.current)
            lab.step(0.2)
            assert measures_in(lab) == before and before[1]["height"] == 1.9


def test_the_next_script_takes_off_what_a_killed_one_has_left():
    study = waiting_study()
    with Simulation(study.world, frame_rate=20) as lab:
        before = measures_in(lab)
        lab.world._tasks.call(lambda: study.run("S1", eye_separation=0.055))
        lab.step_until(lambda: lab["main.room"].eye_separation == 0.055)
        lab.step(0.2)
        successor = World("measured")
        successor.study(record=False)

        async def start():
            async with connected(successor, lab._home.broker, False, lab._home.clock()):
                await successor.sleep(0.2)

        lab.run(start())
        lab.step(0.2)
        assert measures_in(lab) == before


def test_the_hash_covers_local_modules_and_no_others(tmp_path, monkeypatch):
    files = {
        "q_late.py": "",
        "q_parts/__init__.py": "",
        "q_parts/near.py": "import q_far",
        "world.py": SCRIPT,
    }
    for name, text in (files | {"unused.py": "", "venv/q_far.py": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in (tmp_path, tmp_path / "venv"):
        monkeypatch.syspath_prepend(folder)
    try:
        origin = runpy.run_path(str(tmp_path / "world.py"), run_name="__main__")["origin"]
    finally:
        for name in ("q_parts", "q_parts.near", "q_far"):
            sys.modules.pop(name, None)
    listing = "".join(
        f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in files.items()
    )
    assert (list(origin.files), origin.hash) == (list(files), hashlib.sha256(listing.encode()).hexdigest())
