import asyncio
import socket

import numpy as np
import pytest

from cyclorama import Mesh, Refusal, World, rotation
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import cave
from tests.support.tracker import Controller, about, body, datagram, flystick

BROKEN = """from cyclorama import World
world = World()
world.add("ball", shape="spere")
world.run()
"""


@pytest.fixture(scope="module")
def controller():
    with Controller(free_port(socket.SOCK_DGRAM)) as sender:
        yield sender


@pytest.fixture(scope="module")
def lab(tmp_path_factory, controller):
    site = cave(controller.port, (), top="frame_rate = 20", art='buttons = ["fire", "blue"]')
    with running_lab(tmp_path_factory.mktemp("sdk"), site, BROKEN) as lab:
        yield lab


async def until(condition):
    return await asyncio.to_thread(wait_for, condition)


def test_mistakes_raise_where_they_are_made():
    world = World()
    ball = world.add("ball", color="red")
    with pytest.raises(Refusal, match="did you mean 'parent'"):
        world.add("cube", patent=ball)
    with pytest.raises(AttributeError, match="did you mean 'color'"):
        ball.colour = "blue"
    with pytest.raises(Refusal, match="position: expected three numbers"):
        ball.position = (1, 2)
    with pytest.raises(Refusal, match=r"sizes must have the shape \(2, 3\) or \(2,\)"):
        world.add_group("pair", np.zeros((2, 3)), sizes=[1, 2, 3])
    with pytest.raises(Refusal, match="a triangle names a vertex outside 0 to 2"):
        Mesh(np.eye(3), [(0, 1, 3)])
    with pytest.raises(Refusal, match="absent.obj: No such file"):
        world.add_model("model", "absent.obj")
    assert (ball.color, ball.position, world.entity("ball") is ball) == ("red", (0, 0, 0), True)


def test_a_scripts_error_is_shown_by_line_and_mending_it_starts_it(lab):
    def faults():
        return [fault for fault in lab.status()["faults"] if "world.py" in fault]

    (fault,) = wait_for(faults)
    assert "world.py failed at line 3" in fault and "'sphere'" in fault
    (lab.folder / "world.py").write_text(BROKEN.replace("spere", "sphere"))
    wait_for(lambda: "ball" in lab.get("/entities") and not faults())


async def test_assignment_publishes_and_other_writers_are_seen(lab):
    world = World()
    table = world.add("table", position=(0, 1, 0), rotation=rotation(yaw=90))
    async with world.connect(*lab.broker):
        cup = world.add("cup", parent=table, position=(0, 0, -1))
        cup.color = "gold"
        assert (cup.color, cup.parent, cup.world_position) == (
            "gold",
            table,
            pytest.approx((-1, 1, 0), abs=1e-6),
        )
        await until(lambda: lab.http.get("/entities/cup").json().get("color") == "gold")
        lab.patch("/entities/cup", size=[1, 2, 3])
        await until(lambda: cup.size == (1, 2, 3))
        table.delete()
    assert "cup" not in lab.get("/entities")


async def test_a_refusal_reaches_the_script_and_its_view_is_put_right(lab):
    async with World().connect(*lab.broker) as world:
        a = world.add("a")
        b = world.add("b", parent=a)
        await world.flush()
        a.parent = b
        with pytest.raises(Refusal, match="cycle"):
            await world.flush()
        assert a.parent is None
        with pytest.raises(Refusal, match="written by art.body0"):
            world.participant().head.position = (0, 0, 0)


async def test_groups_move_with_arrays(lab):
    positions = np.random.default_rng(0).uniform(-5, 5, (40_000, 3)).round(2)
    async with World().connect(*lab.broker) as world:
        stars = world.add_group("stars", positions)
        stars.move_members(positions + 1)
        await world.flush()
        await until(lambda: lab.get("/entities/stars.39999")["position"] == pytest.approx(positions[-1] + 1))
        revision = lab.call("PATCH", "/entities", {})["revision"]
        stars.member(0).position = (0, 0, 0)
        stars.move_members(positions)
        await world.flush()
        assert lab.call("PATCH", "/entities", {})["revision"] == revision + 2, "moves stay on the motion lane"
        stars.move_members(positions + 2, np.tile((0, 2, 0, 0), (len(positions), 1)))
        stars.member(7).move(position=(0, 0, 9))
        await until(
            lambda: lab.get("/packet?source=stars.7.position")["values"]["stars.7.position"] == [0, 0, 9]
        )
        last = lab.get("/entities/stars.39999")
        assert last["position"] + last["rotation"] == pytest.approx([*positions[-1] + 2, 0, 1, 0, 0])
        stars.delete()


async def test_no_press_is_lost_even_within_one_frame(lab, controller):
    world, heard = World(), []
    wand = world.participant().wand
    wand.trigger.on_press(lambda press: heard.append(("down", round(press.position[0]))))
    wand.button("fire").on_release(lambda press: heard.append(("up", round(press.position[0]))))
    wand.button("blue").on_press(lambda press: 1 / 0)
    controller.stream(None)
    async with world.connect(*lab.broker):
        for x in range(100):
            controller.send(datagram(more=[flystick((x, 1, 0), buttons=0 if x % 2 else 3)]))
        await until(lambda: len(heard) == 100)
    assert heard == [("up" if x % 2 else "down", x) for x in range(100)]


async def test_flying_goes_on_while_the_script_does_not(lab, controller):
    async with World().connect(*lab.broker) as world:
        visitor = world.participant()
        visitor.fly(speed=20)
        visitor.place((5, 0, 0))
    controller.stream(datagram(more=[flystick(matrix=about("y", 90), stick=(0, 1))]))
    wait_for(lambda: lab.get("/entities/main.room")["position"][0] < 0)
    assert lab.get("/entities/main.room")["position"][1:] == pytest.approx([0, 0], abs=1e-3)
    controller.stream(None)


async def test_packets_come_at_the_rate_that_they_are_taken_and_stop_with_it(lab, controller):
    def sent():
        return lab.status()["services"]["participant"]["packets"]

    def frame():
        """From the status, since `lab.frame` would take a packet."""
        return lab.status()["services"]["participant"]["frame"]

    def settled_count():
        for _ in range(2):  # the first heartbeat may have been on its way already
            wait_for(lambda since=frame(): frame() > since + 5)  # noqa: B008
        return sent()

    async with World().connect(*lab.broker) as world:
        gain = world.add_dataset("mixer", gain=0.5)
        packets, before = world.packets("art.body5", gain["gain"], "main.wand.trigger"), settled_count()
        for height in (1, 2, 3):
            controller.stream(datagram(body(5, (0, height, 0))))
            assert settled_count() == before + height - 1
            packet = await anext(packets)
            assert packet["art.body5"].position == pytest.approx((0, height, 0))
        assert (packet["mixer.gain"], packet["main.wand.trigger"]) == (0.5, False)
