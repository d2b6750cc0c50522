"""What controllers' messages mean, and when the lab sends its own, without a lab."""

import asyncio
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import mido
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_message import OscMessage

from cyclorama_cli.room.links import describe_links
from cyclorama_core import osc
from cyclorama_core.panels import Control
from cyclorama_core.site_file import parse_site
from cyclorama_effects.limits import MessageRate, Recent
from cyclorama_effects.show import midi, midi_out
from cyclorama_effects.show.midi_port import MidiPort
from cyclorama_effects.show.orders import MOST_WAITING, Backlog, changes_for, order_for, value_for
from cyclorama_effects.show.osc_in import OscInput
from cyclorama_effects.show.osc_out import OscOutput
from cyclorama_effects.show.relay import Relay
from cyclorama_proto.control import Show
from cyclorama_proto.edits import Send, SetLevels
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.scene import Signal
from cyclorama_proto.show_control import MidiOut, OscIn, OscOut
from cyclorama_proto.site import Site
from tests.support.show import Peer

DOCS = Path(__file__).parents[2] / "docs"
DESK = OscIn(
    port=9000,
    map={
        "/1/push": "/cue/storm",
        "/1/fader": {"to": "/fixture/lamp/dimmer", "from_range": [0, 255]},
        "/1/red": {"to": "/fixture/lamp/color", "value": "red"},
        "/1/count": {"to": "/cue/count", "zero": True},
    },
)
values = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=300))


def order(address, *values, settings=DESK):
    return order_for(osc.Message(address, values), settings)


@pytest.mark.parametrize(
    ("message", "change"),
    [
        (("/cue/storm",), Send("", "storm")),
        (("/cue/act%202", 0), Send("", "act 2", 0)),
        (("/signal/bell/ring", 1, "a"), Send("bell", "ring", [1, "a"])),
        (("/fixture/vest/3", 0.5, 2), SetLevels("vest", {"3": 0.5}, 2)),
        (("/fixture/lamp/color", 0, 1, 0, 3), SetLevels("lamp", {"red": 0, "green": 1, "blue": 0}, 3)),
        (("/1/push", 1.0), Send("", "storm", 1.0)),
        (("/1/count", 0), Send("", "count", 0)),
        (("/1/fader", 51), SetLevels("lamp", {"dimmer": 0.2})),
        (("/1/fader", 0), SetLevels("lamp", {"dimmer": 0})),
        (("/1/fader", 900), SetLevels("lamp", {"dimmer": 1})),
        (("/1/red", 1), SetLevels("lamp", {"red": 1, "green": 0, "blue": 0})),
    ],
)
def test_messages_become_changes(message, change):
    assert changes_for(order(*message)) == [change]


def test_releases_and_unmapped_addresses_do_nothing():
    assert order("/1/push", 0.0) is None and order("/1/red", False) is None
    with pytest.raises(Refusal, match="not in"):
        order("/blackout", 1, settings=OscIn(port=9000, plain=False))


def test_controls_take_what_desks_send():
    choice, slider = Control(kind="choice", options=["a", "b"]), Control(kind="slider", high=0.1)
    assert [value_for(choice, order("/control/x", each)) for each in (1.0, "a", 2)] == ["b", "a", 2]
    (rounded,) = osc.read(osc.write("/control/x", [0.1]))
    assert value_for(slider, order_for(rounded, DESK)) == 0.1 < rounded.values[0]


@settings(max_examples=50)
@given(
    st.from_regex(r"/(cue|signal|fixture|1)(/(color|red|[ -~]{0,5})){0,3}", fullmatch=True), st.lists(values)
)
def test_any_message_is_obeyed_or_refused(address, arguments):
    try:
        changes = changes_for(found) if (found := order(address, *arguments)) else []
    except Refusal as refusal:
        assert len(str(refusal)) < 500
    else:
        assert all(isinstance(change, Send | SetLevels) for change in changes)


def test_levels_are_merged_and_cues_are_not():
    backlog = Backlog()
    for message in [("/1/fader", 0), ("/cue/a",), ("/cue/a",), ("/1/fader", 255)]:
        backlog.add(order(*message), 0)
    assert [backlog.pop()[1].values for _ in range(3)] == [(), (), (1,)] and not backlog
    with pytest.raises(Refusal, match="waiting already"):
        for _ in range(MOST_WAITING + 1):
            backlog.add(order("/cue/a"), 0)


def test_an_allowance_refills_and_its_fault_lapses():
    clock = [0.0]
    allowance, recent = MessageRate(10, lambda: clock[0]), Recent(1, lambda: clock[0])
    recent.add("a")
    assert sum(allowance.take() for _ in range(50)) == 10 and "over 10 messages" in allowance.faults("x")[0]
    clock[0] = 0.5
    assert sum(allowance.take() for _ in range(50)) == 5 and "a" in recent
    clock[0] = 60
    assert not allowance.faults("x") and sum(allowance.take() for _ in range(50)) == 10 and "a" not in recent


@pytest.mark.parametrize(
    ("world", "lend", "is_obeyed"), [("own", False, True), ("@host", False, False), ("w@host", True, True)]
)
async def test_a_hosts_world_sets_off_only_the_rules_that_are_lent(world, lend, is_obeyed):
    causes = [{"cue": "fire"}, {"source": "orb.value"}, {"switch": "blackout"}]
    with Peer(lambda data: OscMessage(data).address) as desk:
        rules = [cause | {"address": f"/{next(iter(cause))}"} for cause in causes]
        synth = {"port": "none", "lend": lend, "send": {"source": "orb.level", "control": 1}}
        tables = {
            "osc_out": {"a": {"port": desk.port, "lend": lend, "send": rules}},
            "midi_out": {"a": synth},
        }
        site, setup = Site.model_validate({"name": "guest"} | tables), SimpleNamespace(world=world)
        relay = Relay(SimpleNamespace(site=site, setup=setup, bus=None, show=Show()), Recent(0))
        relay._hear(Signal("", "fire"))
        relay._tell({"orb.value": 1.0})
        desk.wait("/switch".__eq__)
        assert desk.heard == ["/cue", "/source"] * is_obeyed + ["/switch"]
        assert relay._destinations[1].sources == ["orb.level"] * is_obeyed
        relay._destinations[0]._spout.close()


def test_a_bundle_counts_against_the_rate_by_its_messages():
    port, cue = OscInput(None, OscIn(port=9000, rate=1), Recent(0)), osc.write("/nonsense", [])
    port._receive(b"#bundle\0" + bytes(8) + (len(cue).to_bytes(4) + cue) * 100)
    assert port.details()["osc_in"]["refused"] == 1 and "`rate`" in port.faults()[0]


@pytest.fixture
def desk():
    with Peer(lambda datagram: ((message := OscMessage(datagram)).address, *message.params)) as peer:
        yield peer


def output(desk, *rules, echoes=None):
    return OscOutput("desk", OscOut(port=desk.port, send=rules), echoes or Recent(0))


def test_levels_are_told_at_first_and_orders_only_as_their_cause_comes_on(desk):
    out = output(
        desk,
        {"source": "a.value", "address": "/level", "to_range": [0, 100]},
        {"source": "a.value", "address": "/go", "arguments": []},
        {"switch": "blackout", "address": "/dark"},
    )
    for level, is_dark in [(0.5, False), (0.5, False), (0, False), (1, True)]:
        out.follow({"a.value": level}, Show(blackout=is_dark))
    desk.wait(("/dark", 1).__eq__)
    assert desk.heard == [
        ("/level", 50),
        ("/dark", 0),
        ("/level", 0),
        ("/level", 100),
        ("/go",),
        ("/dark", 1),
    ]


def test_a_fader_is_left_alone_while_it_is_moved_and_its_echo_is_ignored(desk):
    clock = [0.0]
    echoes = Recent(0.25, lambda: clock[0])
    port = OscInput(None, DESK, echoes)
    out = output(desk, {"source": "a.value", "address": "/1/fader"}, echoes=echoes)
    port._receive(osc.write("/1/fader", [0.2]))
    out.follow({"a.value": 0.2}, Show())
    clock[0] = 1
    out.follow({"a.value": 0.3}, Show())
    assert desk.wait(bool) == ("/1/fader", pytest.approx(0.3)) and len(desk.heard) == 1
    port._receive(osc.write("/1/fader", [0.3]))
    assert port.details()["osc_in"]["echoes"] == 1


@settings(max_examples=50)
@given(
    st.recursive(
        values, lambda each: st.lists(each, max_size=20) | st.dictionaries(st.text(), each), max_leaves=25
    )
)
def test_any_value_of_a_cue_can_be_sent(value):
    with Peer(OscMessage) as peer:
        assert output(peer, {"cue": "a", "address": "/a"}).hear(Signal("", "a", value))
        assert len(peer.wait(bool).params) <= 16


@pytest.mark.parametrize(
    ("rule", "value", "expected"),
    [
        ({"control": 7, "channel": 16}, 0.5, "control_change channel=15 control=7 value=64"),
        ({"control": 7, "from_range": [10, 0]}, -5, "control_change control=7 value=127"),
        ({"control": 7, "value": 0}, 1, "control_change control=7 value=0"),
        ({"program": 0, "channel": 2}, None, "program_change channel=1 program=0"),
        ({"go": 2, "cue_list": "10"}, None, "sysex data=(127,127,2,1,1,50,0,49,48)"),
        ({"stop": True}, None, "sysex data=(127,127,2,1,2)"),
        (
            {"resume": 1.5, "cue_list": 2, "cue_path": 3},
            None,
            "sysex data=(127,127,2,1,3,49,46,53,0,50,0,51)",
        ),
    ],
)
def test_midi_as_mido_reads_it(rule, value, expected):
    port = MidiOut(port="any", send={"cue": "a", **rule})
    assert mido.parse_all(midi.message(port.send[0], value, port)) == [mido.parse_string(expected)]


async def test_notes_end_on_time_in_a_blackout_and_at_shutdown(monkeypatch):
    heard = asyncio.Queue()

    class Port:
        name = check = close = __init__ = lambda *_: None

        def send(self, message):
            heard.put_nowait(f"{(read := mido.parse(message)).type} {read.note}")

    async def expect(*messages):
        assert [await asyncio.wait_for(heard.get(), 30) for _ in messages] == list(messages) and heard.empty()

    monkeypatch.setattr(midi_out, "MidiPort", Port)
    rules = [{"cue": "a", "note": 1, "length": 0.01}, {"source": "b.visible", "note": 2}]
    out = midi_out.MidiOutput("synth", MidiOut(port="any", send=rules))
    running = asyncio.create_task(out.run())
    await expect("note_off 1", "note_off 2")
    out.hear(Signal("", "a"))
    await expect("note_on 1", "note_off 1")
    for is_dark, message in [(False, "note_on 2"), (True, "note_off 2"), (False, "note_on 2")]:
        out.follow({"b.visible": True}, Show(blackout=is_dark))
        if is_dark:
            out.hear(Signal("", "a"))
        await expect(message)
    out.lose(["b.visible"])
    await expect("note_off 2")
    out.follow({"b.visible": True}, Show())
    await expect("note_on 2")
    running.cancel()
    await expect("note_off 2")


def test_without_the_extra_there_is_a_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "rtmidi", None)
    with pytest.raises(SetupError, match=r"pip install '.\[midi\]'"):
        MidiPort("any", False)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('osc_in = {port = 9, map = {"/a" = "/cues/b"}}', "did you mean 'cue'"),
        ('osc_in = {port = 9, map = {"/a" = "/signal/b"}}', "/signal/ENTITY/NAME"),
        ('osc_in = {port = 9, senders = "desk.local"}', "IPv4"),
        ("osc_in.port = 9\nosc_out.a = {port = 9, send = []}", "the lab's own"),
        ('osc_out.a = {port = 9, send = {signal = "a", address = "/a"}}', "go together"),
        ('midi_out.a = {port = "a", send = {cue = "a", note = 1, go = 1}}', "give one of `note`"),
        ('midi_out.a = {port = "a", send = {cue = "a", go = "1a"}}', "cue's number"),
        ('dis = {latitude = 1, longitude = 1, publish.a = "1"}', "`peers`"),
        ('dis = {latitude = 1, longitude = 1, port = 9, looks = {"1.256" = "box"}}', "entity type"),
        ("[speech]", "set inputs = 1"),
    ],
)
def test_a_wrong_table_is_explained(table, words):
    with pytest.raises(SetupError, match=words):
        parse_site(f'name = "a"\n{table}', Path("site.toml"))


@pytest.mark.parametrize("page", ["show-control.md", "dis.md", "speech.md"])
def test_the_pages_have_valid_examples(page):
    text = (DOCS / page).read_text()
    site = parse_site('name = "a"\n' + "".join(re.findall("```toml\n(.*?)```", text, re.DOTALL)), Path())
    assert Site.model_validate_json(site.model_dump_json()) == site
    assert len(list(describe_links(site))) == len(site.links) > 0
