import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
from pydantic import ValidationError

from cyclorama_tracker.mocap.performance import BONE_IDS
from cyclorama_tracker.natnet import driver, writer
from cyclorama_tracker.natnet.messages import Server
from tests.support.devices import Rig, assert_pose, device, emulating
from tests.support.lab import free_port
from tests.support.mocap import GROUP, STILL, Motive, served


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(driver, "TICK_S", 0.02)


@asynccontextmanager
async def replaying(replies):
    """A server that answers each kind of request with given packets. Yields its port."""

    class Replay(asyncio.DatagramProtocol):
        def datagram_received(self, request, client):
            for packet in replies.get(request[0], []):
                server.sendto(packet, client)

    server, _ = await asyncio.get_running_loop().create_datagram_endpoint(Replay, ("127.0.0.1", 0))
    try:
        yield server.get_extra_info("sockname")[1]
    finally:
        server.close()


@pytest.mark.parametrize("multicast", [None, GROUP])
@pytest.mark.parametrize("version", ["2.5", "2.10", "3.1", "4.0", "4.1", "4.2"])
async def test_bodies_and_a_skeleton_arrive(version, multicast):
    options = {"version": version, "multicast": multicast, "bodies": 3}
    async with served("natnet", options, bodies={"prop": "Prop1"}) as (emulator, motive, _):
        moment = await motive.follow(emulator, "prop")
        for sensor, pose in zip(["body1", "body2", "prop"], moment.bodies, strict=True):
            assert_pose(motive[sensor], pose)
        for joint in BONE_IDS:
            assert_pose(motive[f"skeleton0_{joint}"], moment.skeleton[joint])
        status = motive.status()
        assert (status["state"], status["protocol"]) == ("receiving", f"NatNet {version}")
        assert (status["garbled"], status["warnings"], status["skeletons"]) == (0, [], ["Performer"])


async def test_a_conversation_in_motives_own_packets(shared_data):
    names = ["serverinfo", "modeldef", "mocapframe"]
    info, models, frame = [
        (shared_data / f"natnet/3.0-motive-2.1/{name}_packet_v3.bin").read_bytes() for name in names
    ]
    where = {"multicast": GROUP, "data_port": free_port(socket.SOCK_DGRAM)}
    async with replaying({0: [frame, info], 4: [models, frame]}) as port:
        with device("natnet", port=port, bodies={"quad": "RaceQuad"}, **where) as motive:
            await motive.until(lambda: motive["quad"].tracked)
            assert motive["quad"].position == pytest.approx((0.174447, 1.447131, -0.734304), abs=1e-6)
            assert (motive.status()["server"], motive.status()["bodies"]) == ("Motive 2.1", {"RaceQuad": 2})


async def test_it_is_shown_as_disconnected_and_comes_back_as_another_version(hurried):
    port = free_port(socket.SOCK_DGRAM)
    with device("natnet", port=port, bodies={"head": "Head"}) as motive:
        for version, multicast in (("3.0", GROUP), ("4.2", None), ("4.1", GROUP)):
            await motive.until(lambda: "no answer" in (motive.status()["trouble"] or ""))
            assert motive.status()["state"] == "disconnected" and str(port) in motive.status()["trouble"]
            where = {"multicast": multicast, "data_port": free_port(socket.SOCK_DGRAM)}
            async with emulating("natnet", port=port, version=version, **where) as emulator:
                moment = await motive.follow(emulator, "head", seconds=float(version))
                assert_pose(motive["head"], moment.head)
                assert motive.status()["state"] == "receiving"


async def test_names_follow_a_change_that_a_frame_announces(monkeypatch):
    monkeypatch.setattr(driver, "_TICKS_BETWEEN_DEFINITIONS", 10**9)
    async with served("natnet", bodies={"wand": "Stylus"}) as (emulator, motive, show):
        assert motive.status()["warnings"][0].startswith("127.0.0.1 has no body called 'Stylus'")
        emulator.cast.bodies[2] = "Stylus"
        await show(Motive("4.1").frame(changed=True))
        await motive.until(lambda: not motive.status()["warnings"])
        moment = await motive.follow(emulator, "wand")
        assert_pose(motive["wand"], moment.wand)


async def test_names_follow_a_change_that_nothing_announces(hurried):
    async with served("natnet", {"version": "2.5"}, bodies={"wand": "Stylus"}) as (emulator, motive, _):
        emulator.cast.bodies[2] = "Stylus"
        moment = await motive.follow(emulator, "wand")
        assert_pose(motive["wand"], moment.wand)


async def test_what_cannot_be_read_is_named_with_the_version():
    old, info = Motive("3.0"), writer.write_server(Server("Motive", (4, 1), group=None))
    replies = {0: [info], 4: [old.definitions(), old.frame([old.body(1, (0, 1, 0, *STILL))])]}
    async with replaying(replies) as port:
        with device("natnet", port=port) as motive:
            await motive.until(lambda: motive.driver.garbled >= 2)
            assert motive.status()["warnings"] == [
                "its definitions cannot be read as NatNet 4.1",
                "its frames cannot be read as NatNet 4.1",
            ]
            assert motive.bank.heard() == []


async def test_a_server_that_is_too_old_is_named():
    async with replaying({0: [writer.write_server(Server("Arena", (1, 4)))]}) as port:
        with device("natnet", port=port) as motive:
            await motive.until(lambda: "speaks NatNet 1.4; 2.0 or later" in motive.status()["trouble"])


async def test_a_data_port_that_is_taken_is_named_and_joined_when_it_is_free(hurried):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as holder:
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        async with emulating("natnet", multicast=GROUP, data_port=port) as emulator:
            with device("natnet", **emulator.device_settings()) as motive:
                await motive.until(lambda: f"group {GROUP}:{port}" in motive.status()["trouble"])
                holder.close()
                await motive.follow(emulator, "body1")


@pytest.mark.parametrize("name", ["body3", "skeleton0_head"])
def test_a_body_cannot_take_a_numbered_sensors_name(name):
    with pytest.raises(ValidationError, match="kept for the numbered sensors"):
        Rig("natnet", bodies={name: 1})
