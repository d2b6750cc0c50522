"""A study's sound, from `present` through the real world, participant and mixer, on a virtual clock."""

import asyncio
from functools import partial

import numpy as np
import pytest

from cyclorama import World
from cyclorama.testing import Simulation, _simulation
from cyclorama_audio.budget import FixedBudget
from cyclorama_audio.engine import Engine
from cyclorama_audio.sources import SoundFile
from cyclorama_audio.stage import Stage
from cyclorama_core.assets.library import fetch_asset
from cyclorama_core.clock import NS
from cyclorama_core.site_file import parse_site
from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing
from tests.support.sound import BLOCK, RATE, SPEED_OF_SOUND, click, layout, ring_of

LATENCY, FLIGHT = 0.04, 2 / SPEED_OF_SOUND


async def play(world, site, folder, clicks):
    """As a sound card would. `clicks` gets the time at which each reaches the listener."""
    bus, wanted = world._session.connected().bus, []
    engine = Engine(site, {}, lambda *order: wanted.append(order))
    engine.budget, engine.chores_s, stage = FixedBudget(), 1e9, Stage(engine)
    await bus.listen(subjects.HEARING, stage.hear)
    await bus.listen(subjects.SIGNALS, stage.signal)
    bus.post(subjects.EARS, Nothing())
    due, out = world.now, np.zeros((BLOCK, 1), np.float32)
    while True:
        while wanted:
            digest, deliver = wanted.pop()
            content = await fetch_asset(digest, partial(bus.ask, subjects.GET_ASSET))
            deliver(SoundFile(content, folder / digest, RATE, BLOCK))
        engine.render(round((due + LATENCY) * NS), 1.0, None, out)
        clicks.extend(due + LATENCY + FLIGHT + np.flatnonzero(out[:, 0] > 0.2) / RATE)
        due += BLOCK / RATE
        await asyncio.sleep(due - world.now)


@pytest.mark.parametrize("lag", [0, 0.03])
def test_it_reaches_the_ear_at_the_time_that_is_reported(lag, monkeypatch, tmp_path):
    room = parse_site(f"name = 'a'\n{layout(ring_of(1))}[audio]\nfollow = false\npicture_lag = {lag}", None)
    site = _simulation.scripted_site(["main"], 60)
    site = site.model_copy(update={"audio": room.audio, "loudspeakers": room.loudspeakers})
    monkeypatch.setattr(_simulation, "scripted_site", lambda *_: site)
    world, clicks = World(), []
    target = world.add("target", shape="box")
    beep = world.add_sound("beep", click(), sample_rate=RATE, tier="ambient")

    async def present(offset):
        shown = await world.present(
            lambda: target.set(visible=not target.visible), sound=beep, sound_offset=offset
        )
        await asyncio.sleep(0.2)
        assert shown.sound_time == pytest.approx(shown.time + offset, abs=1e-5)
        return shown.sound_time + lag  # with no screen's `delay`, both times leave the lag out

    async def run():
        card = asyncio.create_task(play(world, site, tmp_path, clicks))
        await asyncio.sleep(0.2)
        reported = [await present(offset) for offset in (-0.3, 0.0, 0.012)]
        assert card.cancel()
        return reported

    with Simulation(world) as lab:
        reported = lab.run(run())
    assert clicks == pytest.approx(reported, rel=0, abs=1.5 / RATE)
