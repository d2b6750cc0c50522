"""The queue, with real processes and no lab. A job is held in the middle by stopping its process."""

import asyncio
import shutil
from types import SimpleNamespace

import pytest

from cyclorama_proto.errors import Refusal
from cyclorama_recorder.exports import jobs, shelf
from cyclorama_recorder.exports.jobs import Exports
from cyclorama_recorder.exports.shelf import Job, surplus
from cyclorama_recorder.library import Library
from tests.support.exports import csv_rows, short_trial, workers

MARKERS = {"tables": ["markers"]}


async def until(condition):
    async with asyncio.timeout(120):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


class Queue:
    def __init__(self, folder):
        self.folder, self.library, self.being_recorded = (
            folder / "exports",
            Library(folder / "recordings"),
            None,
        )
        self.trial = short_trial(self.library.folder / "trial.mcap")
        self.exports = Exports(self.folder, self.library, lambda: self.being_recorded)

    async def reopen(self):
        self.exports = Exports(self.folder, self.library, lambda: self.being_recorded)
        await self.exports.recover()

    async def held(self):
        job = await self.exports.begin("csv", ["trial"], MARKERS)
        (worker,) = await until(lambda: [each for each in workers() if each.status() != "stopped"])
        worker.suspend()
        await until(lambda: worker.status() == "stopped")
        return job, worker

    async def ended(self, job):
        await until(lambda: self.exports.job(job.id).is_over)
        return self.exports.job(job.id)

    def files(self):
        return sorted(path.name for path in self.folder.rglob("*") if path.is_file())


@pytest.fixture
async def queue(tmp_path):
    queue = Queue(tmp_path)
    yield queue
    await queue.exports.close()
    assert not workers()


async def test_a_job_is_offered_only_when_whole_and_outlasts_a_restart(queue):
    job, worker = await queue.held()
    with pytest.raises(Refusal, match="is still running"):
        queue.exports.content(job.id)
    with pytest.raises(Refusal, match=f"trial is being exported; wait for export {job.id}"):
        queue.exports.check_unneeded("trial")
    worker.resume()
    await until(lambda: worker.nice() >= 5)
    done = await queue.ended(job)
    assert (done.state, done.progress, done.file, done.fault) == ("done", 1, "trial.csv.zip", None)
    queue.exports.check_unneeded("trial")
    queue.trial.unlink()
    await queue.reopen()
    assert queue.exports.jobs() == [done] and queue.exports.content(job.id).stat().st_size == done.bytes
    assert csv_rows(queue.exports.content(job.id), "markers")[0]["text"] == "toast"
    await queue.exports.delete(job.id)
    assert queue.exports.jobs() == list(queue.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("kind", "names", "options", "reason", "message"),
    [
        ("cvs", ["trial"], {}, "invalid", "there is no 'cvs'"),
        ("csv", [], {}, "invalid", "takes one, not 0"),
        ("csv", ["trial", "trial"], {}, "invalid", "takes one, not 2"),
        ("csv", ["../recordings/trial"], {}, "unknown", "there is no recording"),
        ("csv", ["trial"], {"body": "x"}, "invalid", "unknown key 'body'"),
        ("bvh", ["trial"], {"start": 3}, "invalid", "ends at 2.000 s"),
        ("csv", ["live"], {}, "conflict", "live is being recorded"),
    ],
)
async def test_a_bad_order_leaves_no_trace(queue, kind, names, options, reason, message):
    queue.being_recorded = shutil.copy(queue.trial, queue.trial.with_stem("live"))
    with pytest.raises(Refusal, match=message) as refusal:
        await queue.exports.begin(kind, names, options)
    assert (refusal.value.reason, queue.exports.jobs(), queue.files()) == (reason, [], [])


async def test_the_queue_is_bounded_and_any_job_can_be_cancelled(queue):
    held = [await queue.held() for _ in range(jobs.AT_ONCE)]
    waiting = [
        await queue.exports.begin("csv", ["trial"], {}) for _ in range(jobs.MOST_UNFINISHED - len(held))
    ]
    with pytest.raises(Refusal, match="32 exports are under way"):
        await queue.exports.begin("csv", ["trial"], {})
    assert {job.state for job in waiting} == {"waiting"} and len(workers()) == len(held)
    for job in queue.exports.jobs():
        await queue.exports.delete(job.id)
    assert not any(worker.is_running() for _, worker in held)
    assert list(queue.folder.iterdir()) == []


async def test_a_failure_says_why_and_leaves_no_file(queue):
    killed, worker = await queue.held()
    worker.kill()
    refused = await queue.exports.begin("bvh", ["trial"], {"body": "nobody"})
    assert "was ended by signal 9" in (await queue.ended(killed)).fault
    assert "has no body 'nobody'" in (await queue.ended(refused)).fault
    with pytest.raises(Refusal, match="has no file: this part"):
        queue.exports.content(refused.id)
    assert queue.files() == ["job.json"] * 2


async def test_an_export_gives_up_long_before_a_recording_would(queue, monkeypatch):
    job, worker = await queue.held()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    await queue.exports.delete((await queue.exports.begin("csv", ["trial"], MARKERS)).id)
    queue.being_recorded = queue.trial.with_stem("live")
    assert "the disk is too full" in (await queue.ended(job)).fault
    assert not worker.is_running() and queue.files() == ["job.json"]
    with pytest.raises(Refusal, match="the last 2,000 MB are left"):
        await queue.exports.begin("csv", ["trial"], MARKERS)


async def test_after_a_clean_stop_a_job_starts_again_and_after_a_crash_it_has_failed(queue, tmp_path):
    job, _ = await queue.held()
    crashed = shutil.copytree(queue.folder / job.id, tmp_path / "as a crash leaves it")
    (crashed / "drafts").mkdir(exist_ok=True)
    (crashed / "drafts" / "draft.csv.zip").write_text("half")
    await queue.exports.close()
    crashed.rename(queue.folder / "crashed")
    (queue.folder / "other").mkdir()
    (queue.folder / "other" / "job.json").write_text("{")
    await queue.reopen()
    assert "the recorder died" in queue.exports.job("crashed").fault
    assert (await queue.ended(job)).state == "done"
    assert queue.files() == ["content"] + ["job.json"] * 3


async def test_the_oldest_make_room(queue, monkeypatch):
    monkeypatch.setattr(shelf, "MOST_KEPT", 1)
    old = await queue.ended(await queue.exports.begin("csv", ["trial"], MARKERS))
    new = await queue.ended(await queue.exports.begin("csv", ["trial"], MARKERS))
    assert queue.exports.jobs() == [new]
    await until(lambda: not (queue.folder / old.id).exists())


@pytest.mark.parametrize(
    ("sizes", "dropped"), [([1, 9, 9, 2], 1), ([1, 1, 50], 2), ([50], 0), ([0] * 103, 3)]
)
def test_what_is_kept(sizes, dropped):
    over = [Job(str(index), "csv", [], {}, "", bytes=size * 10**9) for index, size in enumerate(sizes)]
    assert surplus(over) == over[:dropped]
