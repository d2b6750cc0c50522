"""What must hold through and after every fault. Each check yields what is wrong, in words."""

import asyncio
import math
import re
import time
from collections import Counter
from typing import NamedTuple

import httpx
import nats
from nats.js.errors import NotFoundError

from tests.support.faults.catalogue import LOCAL_SCREENS
from tests.support.faults.rig import GUEST, HOST, MOVING, STARTING_S
from tests.support.lab import is_alive

_MOVES = 3
_OF_A_BUSY_MACHINE = re.compile("the clock of node|cannot keep up")
"""Alarms that are right when several machines share few cores, and have nothing to do with a fault."""
_LEASES = {"screens": "right", "audio": "sound", "physics": "physics", "recorder": "recorder"}
_LEASES |= {"effects": "effects"}


class Outcome(NamedTuple):
    recovery_s: float
    """From the fault's end until all is healthy, and a new edit is on every screen."""
    stall_s: float
    """The longest that a local screen which must track has shown one viewpoint."""
    slowest: str
    """What was found wrong most often meanwhile."""


def survive(rig, fault):
    """Inflict a fault while people hold things, and raise `AssertionError` if a promise is broken."""
    _await(_not_in_place, rig)
    _await(_not_held, rig)
    eyes = [rig.eyes[screen] for screen in fault.tracking if screen in rig.eyes]
    for eye in eyes:
        eye.longest_stall_s = 0.0
    rig.mended_at = None
    with fault.inflict(rig):
        began = time.monotonic()
        for person in rig.people:
            person.is_pressing = False
        time.sleep(fault.lasts_s)
        _await(_not_tracking, rig, {eye: eye.moves for eye in eyes})
    ended = rig.mended_at or (time.monotonic() if fault.lasts_s else began)
    slowest = _await(_unwell, rig, rig.writer.next_number)
    stall_s = max([0, *(eye.longest_stall_s for eye in eyes if eye.screen in LOCAL_SCREENS)])
    outcome = Outcome(time.monotonic() - ended, stall_s, slowest)
    moves = {eye: eye.moves for eye in rig.eyes.values()}
    _await(_unequal, rig)
    _await(_ghosts, rig)
    _await(_damaged_recordings, rig)
    _await(_not_tracking, rig, moves)
    wrongs, rig.writer.wrongs = rig.writer.wrongs, []
    assert not wrongs, f"an edit was refused, or an acknowledged one was lost: {wrongs}"
    assert "Traceback" not in (said := rig.news()), said
    return outcome


def await_health(rig):
    """For a rig that is starting."""
    try:
        _await(_unwell, rig, 10, patience_s=STARTING_S)
    except AssertionError as error:
        raise AssertionError(f"{error}\n{rig.lab.status()['faults']}\n{rig.news()}") from None
    rig.take_stock()


def _await(check, rig, *arguments, patience_s=120):
    """Until the check finds nothing wrong. Returns what it did find most often."""
    deadline, found = time.monotonic() + patience_s, Counter([""])
    while True:
        try:
            wrong = next(check(rig, *arguments), None)
        except (httpx.HTTPError, nats.errors.Error, OSError) as error:
            wrong = f"{error!r} {getattr(getattr(error, 'response', None), 'text', '')}"
        if wrong is None:
            return found.most_common(1)[0][0]
        assert time.monotonic() < deadline, f"{wrong}\nand before: {found.most_common(5)}"
        found[re.sub(r"\d+", "N", wrong)] += 1
        time.sleep(min(0.1 * (found.total() - 1), rig.load.look_s))


def _ask(lab, method, path):
    return lab.http.request(method, path).raise_for_status().json()


def _not_in_place(rig):
    for person in rig.people:
        path = f"/entities/{person.prop}"
        if not (reply := rig.lab.http.patch(path, json={"position": [person.x, 1, -1]})).is_success:
            yield reply.text


def _not_held(rig):
    """A press is lost on a wand that a busy machine has missed for a moment."""
    trying = rig.people
    for person in trying:
        person.is_pressing = True
    for _ in range(20):
        time.sleep(0.15)
        trying = [
            each
            for each in trying
            if _ask(rig.lab, "GET", f"/entities/{each.prop}").get("holder") != each.name
        ]
        if not trying:
            return
    for person in trying:
        person.is_pressing = False
    time.sleep(0.5)  # for the release to be sampled
    yield f"{trying[0].name} cannot grab {trying[0].prop}"


def _not_tracking(_, moves_before):
    for eye, before in moves_before.items():
        if eye.moves < before + _MOVES:
            yield f"screen {eye.screen} does not follow the head"


def _unwell(rig, fresh):
    """`fresh` is the number of a note that has yet to be made."""
    yield from (f"process {each.pid} has yet to end" for each in rig.ended if is_alive(each.pid))
    rig.ended.clear()
    for lab, expected in rig.services.items():
        status = _ask(lab, "GET", "/status")
        yield from (fault for fault in status["faults"] if not _OF_A_BUSY_MACHINE.search(fault))
        for name in expected:
            service = status["services"].get(name, {"state": "missing"})
            if service["state"] != "ready":
                yield f"service {name} is {service['state']}"
            if "pid" in service and not is_alive(service["pid"]):
                yield f"service {name} has died, and has no successor"
    if not is_alive(_ask(rig.lab, "GET", "/status")["services"]["world"]["script"]["pid"]):
        yield "the script does not run"
    if rig.writer.last_number < fresh:
        yield "no new edit has been acknowledged"
    for screen, replica in _replicas(rig):
        if not any(
            name.startswith("note-") and each.get("value", 0) >= fresh for name, each in replica.items()
        ):
            yield f"no new edit has reached screen {screen}"


def _at_host(name):
    """What the host calls an entity or a participant of the guest's."""
    if name and name.partition(".")[0] == "main":
        return f"{GUEST}.{name}"
    return name and name.removeprefix(f"{HOST}.")


def _replicas(rig):
    for screen in ("front", "right"):
        yield screen, _ask(rig.lab, "POST", f"/screens/{screen}/replica")["result"]
    if rig.guest:
        replica = {
            _at_host(name): each | {"parent": _at_host(each["parent"]), "holder": _at_host(each["holder"])}
            for name, each in _ask(rig.guest, "POST", "/screens/window/replica")["result"].items()
        }
        yield "window", replica


def _unequal(rig):
    with rig.writer.pause:
        wrong = "an edit is still in doubt"
        for _ in range(20 if rig.writer.is_settled else 0):  # the last edit has yet to reach everybody
            if not (wrong := next(_differences(rig), None)):
                return
            time.sleep(0.1)
    yield wrong


def _differences(rig):
    world, notes = _ask(rig.lab, "GET", "/entities"), rig.writer.notes
    if lost := (rig.entities | notes.keys()) - world.keys():
        yield f"the world has lost {sorted(lost)}"
    if ghosts := world.keys() - rig.entities - notes.keys():
        yield f"the world has the ghosts {sorted(ghosts)}"
    for name, note in notes.items():
        if any(world[name].get(key) != value for key, value in note.items() if key != "playing"):
            yield f"{name} was acknowledged as {note}, and is {world[name]}"
    yield from (f"{each['holder']} still holds {name}" for name, each in world.items() if each.get("holder"))
    for screen, replica in _replicas(rig):
        if apart := replica.keys() ^ world.keys():
            yield f"only one of the world and screen {screen} has {sorted(apart)}"
        for name, ours in replica.items():
            theirs, is_still = world[name], not any(part in MOVING for part in name.split("."))
            keys = ["parent", "holder", *(notes[name].keys() - {"position"} if name in notes else ())]
            is_elsewhere = is_still and math.dist(ours["world_position"], theirs["world_position"]) > 2e-3
            if is_elsewhere or any(ours.get(key) != theirs.get(key) for key in keys):
                yield f"screen {screen} has {name} as {ours}, and the world as {theirs}"


def _ghosts(rig):
    for lab, expected in rig.services.items():
        if ghosts := _ask(lab, "GET", "/status")["services"].keys() - expected:
            yield f"the status has the ghosts {sorted(ghosts)}"
    counts = Counter(name for name, _ in rig.processes())
    if several := [name for name, number in counts.items() if number > 1 or name not in rig.process_names]:
        yield f"there are too many of the processes {several}"
    with rig.main.inside():
        left = asyncio.run(_left_in_the_broker(*rig.lab.broker))
    yield from left


async def _left_in_the_broker(address, secret):
    """Leases that nobody renews, and consumers."""

    async def renewals():
        found = {}
        for kind, job in _LEASES.items():
            try:
                found[kind] = (await (await jetstream.key_value(f"{kind}-{HOST}")).get(job)).revision
            except NotFoundError:
                found[kind] = None
        return found

    client = await nats.connect(
        address.split(","), user="lab", password=secret.read_text(), allow_reconnect=False
    )
    try:
        jetstream = client.jetstream()
        before = await renewals()
        for _ in range(30):
            await asyncio.sleep(0.1)
            if not (idle := [kind for kind, now in (await renewals()).items() if now == before[kind]]):
                break
        read = [each.config.name for each in await jetstream.streams_info() if each.state.consumer_count]
    finally:
        await client.close()
    return [f"nobody renews the lease for {kind}" for kind in idle] + [
        f"{each} has a consumer" for each in read
    ]


def _damaged_recordings(rig):
    """Those that are whole are deleted."""
    lab = rig.lab
    for recording in _ask(lab, "GET", "/recordings"):
        path = f"/recordings/{recording['name']}"
        if (details := _ask(lab, "GET", path))["frames"] == 0:
            yield f"a recording is not whole: {details}"
        lab.call("DELETE", path)
