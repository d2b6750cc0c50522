"""The scene's log when an append has not been confirmed."""

import asyncio

import pytest
from nats import errors

from cyclorama_core.bus.connection import Bus
from cyclorama_core.clock import SiteClock
from cyclorama_core.site_file import load_site
from cyclorama_proto import subjects
from cyclorama_proto.edits import Edit, Put
from cyclorama_proto.errors import Refusal
from cyclorama_world.authority import Authority
from cyclorama_world.storage import Deposed, Log
from tests.support.links import running_broker


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with running_broker(tmp_path_factory.mktemp("broker"), 'name = "test"') as running:
        yield running.broker


@pytest.fixture
async def bus(broker, tmp_path):
    async with Bus.connect(broker, "world", subjects.Scope("test", tmp_path.name)) as connected:
        yield connected


async def writer(bus, folder, name):
    authority = Authority(load_site("desktop"), folder, log := Log(bus), SiteClock(), lambda _: None)
    await authority.load()
    await authority.commit(Edit([Put(name, {})]))
    return authority, log._jetstream


async def hold_up_an_append(authority, jetstream, name):
    """It times out, and reaches the broker only just ahead of the next."""
    publish = jetstream.publish

    async def time_out(*held, **held_options):
        async def overtaken(*arguments, **options):
            jetstream.publish = publish
            await publish(*held, **held_options)
            return await publish(*arguments, **options)

        jetstream.publish = overtaken
        raise errors.TimeoutError

    jetstream.publish = time_out
    with pytest.raises(Refusal, match="did not confirm"):
        await authority.commit(Edit([Put(name, {})]))


async def test_its_own_late_append_does_not_depose_a_writer(bus, tmp_path):
    authority, jetstream = await writer(bus, tmp_path, "first")
    await hold_up_an_append(authority, jetstream, "late")
    with pytest.raises(Refusal, match="did not confirm"):
        await authority.commit(edit := Edit([Put("next", {})]))
    await authority.commit(edit)
    assert list(authority.scene.by_name) == ["first", "late", "next"]


async def test_a_question_that_is_dropped_in_an_election_is_not_waited_out(bus, tmp_path):
    authority, jetstream = await writer(bus, tmp_path, "first")
    publish, ask = jetstream.publish, jetstream.stream_info
    await hold_up_an_append(authority, jetstream, "lost")

    async def dropped(_):
        jetstream.stream_info = ask
        await asyncio.Future()

    jetstream.publish, jetstream.stream_info = publish, dropped
    await asyncio.wait_for(authority.commit(Edit([Put("next", {})])), 60)
    assert list(authority.scene.by_name) == ["first", "next"]


async def test_a_writer_in_doubt_does_not_take_the_log_back_from_its_successor(bus, tmp_path):
    old, jetstream = await writer(bus, tmp_path, "first")
    await hold_up_an_append(old, jetstream, "late")
    new, _ = await writer(bus, tmp_path, "second")
    with pytest.raises(Deposed):
        await old.commit(Edit([Put("stale", {})]))
    await new.commit(Edit([Put("third", {})]))
    assert list(new.scene.by_name) == ["first", "second", "third"]


async def test_a_log_that_has_gone_back_deposes_nobody_and_its_leader_is_asked_to_go(broker, bus, tmp_path):
    authority, jetstream = await writer(bus, tmp_path, "first")
    log = authority._log
    config = (await jetstream.stream_info(log._stream)).config
    await jetstream.delete_stream(log._stream)
    await jetstream.add_stream(config)
    log._replicas = 3
    async with Bus.connect(broker, "onlooker", subjects.Scope()) as onlooker:
        asked = await onlooker.client.subscribe("$JS.API.STREAM.LEADER.STEPDOWN.*")
        await onlooker.client.jetstream().stream_info(log._stream)  # so the broker has the subscription
        with pytest.raises(Refusal, match="did not confirm"):
            await authority.commit(edit := Edit([Put("next", {})]))
        assert (await asked.next_msg(20)).subject.endswith(log._stream)
    await authority.commit(edit)
    assert list(authority.scene.by_name) == ["first", "next"]
