import pytest
from PIL import Image

from cyclorama import rotation


def test_a_guard_tells_who_comes_and_goes(lab, world):
    statue, heard = world.add("statue", position=(0, 1.6, -5)), []
    statue.attach("guard", radius=2)
    for name in ("enter", "exit"):
        statue.on(name)(lambda signal: heard.append((signal.name, signal.value)))
    for z in (-3.1, -2.95, -3.1, 0):
        lab.move_head((0, 1.6, z), by="guest")
        lab.step(0.2)
    assert heard == [("enter", "guest"), ("exit", "guest")]


@pytest.mark.parametrize("how", [{"slide": (1, 0, 0)}, {"swing": 90}])
def test_a_door_opens_and_always_closes_to_where_it_was(lab, world, how):
    door = world.add("door", position=(0, 1, -5), rotation={"yaw": 90})
    door.attach("door", **how)
    lab.move_head((0, 1.6, -4))
    lab.step(1.5)
    opened = (0, 1, -6, *rotation(yaw=90)) if "slide" in how else (0, 1, -5, *rotation(yaw=180))
    assert (door.value, door.position + door.rotation) == (1, pytest.approx(opened, abs=1e-5))
    for z, seconds in ((0, 0.3), (-4, 0.2), (0, 2)):  # changing one's mind in the doorway
        lab.move_head((0, 1.6, z))
        lab.step(seconds)
    assert (door.value, door.position + door.rotation) == (
        0,
        pytest.approx((0, 1, -5, *rotation(yaw=90)), abs=1e-5),
    )


def test_a_slide_show_steps_by_press_signal_value_and_time(lab, world):
    screen = world.add("screen", shape="panel", position=(0, 1.5, -3))
    show = screen.attach("slide-show", images=[Image.new("L", (2, 2), shade) for shade in range(3)])
    seen = []
    for act in (
        lambda: None,
        lambda: lab.click(screen),
        lambda: screen.send("next"),
        lambda: screen.set(value=1),
    ):
        act()
        lab.step(0.2)
        seen.append(screen.image)
    assert len(set(seen)) == 3 and seen[1] == seen[3]
    show.tune(interval=1)
    lab.step(2.5)
    assert screen.image == seen[0]


def test_levels_of_detail_follow_distance_and_put_far_behaviours_to_sleep(lab, world):
    tower, ticks = world.add("tower", position=(0, 1.6, -8)), []
    fine, rough = (world.add(name, parent=tower) for name in ("fine", "rough"))
    tower.attach("detail", levels={rough: 10, fine: 3})
    fine.attach("metronome", interval=0.25)
    fine.on("tick")(ticks.append)
    for z, expected in ((0, (False, True)), (-6, (True, False)), (9, (False, False))):
        for person in ("main", "guest"):
            lab.move_head((0, 1.6, z), by=person)
        lab.step(0.3)
        ticks.clear()
        lab.step(1)
        assert ((fine.visible, rough.visible), len(ticks)) == (expected, 4 * expected[0])


def test_a_switch_shows_one_scene(lab, world):
    scenes = [world.add(name) for name in ("day", "night")]
    stage = world.add("stage")
    stage.attach("switch", scenes=scenes)
    for expected in ([True, False], [False, True], [True, False]):
        lab.step(0.2)
        assert [scene.visible for scene in scenes] == expected
        stage.send("next")


def test_a_behaviour_that_fails_is_detached_and_reported_and_the_rest_go_on(lab, world):
    scenes, ticks = [world.add("day"), world.add("night")], []
    stage = world.add("stage")
    stage.attach("switch", scenes=scenes)
    stage.attach("metronome", interval=0.5)
    stage.on("tick")(ticks.append)
    scenes[1].delete()
    assert "no entity 'night'" in lab.run(stage.next("switch.failed")).value
    lab.step(2)
    assert len(lab.faults) == 1 and "'switch' of stage failed and was detached" in lab.faults[0]
    assert len(ticks) == 4 and list(world._session.scene.find("stage").behaviours) == ["metronome"]
