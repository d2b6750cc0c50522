"""One subject's way through a study, from their start or a resumption to its end."""

import asyncio
import logging
import traceback
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from cyclorama._asking import Asking
from cyclorama._markers import Doer
from cyclorama._study import hooks
from cyclorama._study.condition import Condition
from cyclorama._study.filming import Filming
from cyclorama._study.keeper import Keeper
from cyclorama._study.trial import Trial, fault_of
from cyclorama_core.studies.columns import SUBJECT, TRIAL, merged, to_cells
from cyclorama_core.studies.designs import as_mapping
from cyclorama_core.studies.rows import sheet_of
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal
from cyclorama_proto.studies import Attempt, Dossier, NewAttempt, Planned, State

if TYPE_CHECKING:
    from cyclorama._study.study import Study
    from cyclorama._world import World

log = logging.getLogger("cyclorama")


def now_as_date() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


class Run(Asking):
    def __init__(self, study: "Study", dossier: Dossier) -> None:
        self._dossier, self._subject = dossier, (subject := dossier.subject)
        self.study = study
        self.world: World = study.world
        self.subject, self.group, self.number = subject.code, subject.group, subject.number
        self.total = subject.total
        self.measures: dict[str, float] = dict(subject.measures)
        self.sitting = len(subject.sittings)
        """1, and one more after each resumption."""
        self.current: Trial | None = None
        self._finished = {each.planned.trial for each in dossier.trials}
        self._attempts = Counter(each.planned.trial for each in dossier.unfinished)
        self._last = max([self.total, *self._finished])
        self._tag: dict[str, Any] = {"study": study.name, "subject": self.subject, "sitting": self.sitting}
        self._keeper = Keeper(self.world._session, lambda: self._is_stopping)
        self._filming = Filming(self, study._span, study._recording)
        self._begun, self._ended = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[Any] | None = None
        self._is_stopping = self._is_in_trial = False

    def __repr__(self) -> str:
        return f"<Run of {self.subject}, {self.state}>"

    @property
    def state(self) -> str:
        """`running`, and then `finished`, `stopped` or `failed`."""
        return self._subject.state if self._ended.is_set() else "running"

    @property
    def conditions(self) -> list[Condition]:
        """This subject's order, less what is finished."""
        trials = self._dossier.plan.trials
        return [
            Condition(each, self.study._originals, begins_block=not at or trials[at - 1].block != each.block)
            for at, each in enumerate(trials)
            if each.trial not in self._finished
        ]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """This subject's rows of the table so far, with those from before an interruption."""
        return sheet_of([self._dossier], "trials").filled()

    @property
    def logged(self) -> Mapping[str, Any]:
        """What `log` has been given, in any sitting."""
        return dict(self._subject.values)

    async def log(self, **values: object) -> None:
        """Fill columns of this subject's row. They are on the disk when this returns."""
        self._require_running()
        self._subject.values = merged(self._subject.values, values, SUBJECT)
        await self._keep_subject()

    @asynccontextmanager
    async def trial(
        self, condition: object = None, *, name: str | None = None, by: Doer | None = None
    ) -> AsyncIterator[Trial]:
        """A trial is finished if its block ends without an exception. Otherwise a resumed run repeats it.

        Args:
            condition: One of `conditions`, or by default the next. Any other values make an added trial.
            name: Of its task, in recordings and reports.
            by: Whose task it is.
        """
        self._require_running()
        if self._is_stopping:
            raise asyncio.CancelledError
        if self._is_in_trial:
            raise Refusal("a trial is under way already; use `trial.task.step` for its parts", "conflict")
        planned = self._place_of(condition)
        self._is_in_trial = True
        try:
            await self._keep_meanings()
            async with AsyncExitStack() as stack:
                await stack.enter_async_context(self._filming.of_trial(planned.trial))
                trial = await stack.enter_async_context(self._attempting(planned))
                for hook in (self._filming.checking, *hooks.AROUND_TRIAL):
                    await stack.enter_async_context(hook(trial))
                with trial._under_way(name, by):
                    yield trial
        finally:
            self._is_in_trial = False

    def stop(self) -> None:
        """End it here. It can be resumed."""
        if not self._is_stopping and self._subject.state == "interrupted":
            self._is_stopping = True
            if self._task:
                self._task.cancel()

    @property
    def _asked_in(self) -> "Run":
        return self

    @property
    def _columns(self) -> tuple[Mapping[str, Any], Mapping[str, object]]:
        return self._subject.values, SUBJECT

    async def _keep(self, values: Mapping[str, object]) -> None:
        await self.log(**values)

    def _place_of(self, condition: object) -> Planned:
        waiting = (each for each in self._dossier.plan.trials if each.trial not in self._finished)
        if isinstance(condition, Condition):
            if condition.trial > self.total or condition.trial in self._finished:
                old = condition._planned
                return Planned(self._last + 1, old.values, old.block, None, old.condition, old.practice)
            return self._dossier.plan.trials[condition.trial - 1]
        if condition is None:
            return next(waiting, Planned(self._last + 1, {}))
        values = to_cells(as_mapping(condition), TRIAL)
        self.study._originals.note([as_mapping(condition)])
        return next((each for each in waiting if each.values == values), Planned(self._last + 1, values))

    @asynccontextmanager
    async def _attempting(self, planned: Planned) -> AsyncIterator[Trial]:
        self._attempts[planned.trial] += 1
        order = len(self._finished) + 1
        record = Attempt(planned, self._attempts[planned.trial], self.sitting, order, now_as_date())
        new = NewAttempt(self.study.name, self.subject, record)
        await self._keeper.keep(subjects.PUT_ATTEMPT, new)
        self.current = trial = Trial(self, Condition(planned, self.study._originals), record)
        try:
            yield trial
        finally:
            trial._is_stored = True
            if record.outcome == "interrupted" and self._is_stopping:
                record.outcome = "stopped"
            if record.outcome == "finished":
                self._finished.add(planned.trial)
                self._dossier.trials.append(record)
                self._last = max(self._last, planned.trial)
                self._subject.flagged += bool(record.flags)
            try:
                await self._keeper.keep(subjects.PUT_ATTEMPT, new)
            finally:
                self.current = None
        await self._keep_meanings()

    async def _keep_meanings(self) -> None:
        if not self.study._meanings.items() <= self._subject.meanings.items():
            await self._keep_subject()

    async def _keep_subject(self) -> None:
        self._subject.meanings |= self.study._meanings
        self._subject.samples = list(dict.fromkeys([*self._subject.samples, *self.study._samples]))
        await self._keeper.keep(subjects.PUT_SUBJECT, self._subject)

    def _require_running(self) -> None:
        if self._subject.state != "interrupted":
            raise Refusal(f"the run of {self.subject} has ended", "conflict")

    async def _conduct(self, handler: Callable[["Run"], Any]) -> None:
        self._task = asyncio.current_task()
        try:
            async with AsyncExitStack() as stack:
                state = await self._go_through(stack, handler)
                self._subject.state = state
                with suppress(Refusal):  # which has ended the run already, if the store turns it down
                    await self._keep_subject()
            print(f"the run of {self.subject} has {state}", flush=True)  # as stderr, it would be a warning
        finally:
            self._begun.set()
            self._ended.set()

    async def _go_through(self, stack: AsyncExitStack, handler: Callable[["Run"], Any]) -> State:
        if self._is_stopping:
            return "stopped"
        try:
            await self._keep_subject()
            for hook in hooks.AROUND_RUN:
                await stack.enter_async_context(hook(self))
            await stack.enter_async_context(self._filming.of_run())
            self._begun.set()
            await handler(self)
        except asyncio.CancelledError:
            if not self._is_stopping:
                raise
            return "stopped"
        except Exception as error:
            self._subject.fault = fault_of(error)
            self.world._tasks.on_error(error)
            self._log_failure(error)
            return "failed"
        return "stopped" if self._is_stopping else "finished"

    def _log_failure(self, error: Exception) -> None:
        """Only a pilot's has the message. It may hold what a subject did, and a log outlives a deletion."""
        if self._subject.sittings[-1].pilot:
            log.error("the run of %s has failed", self.subject, exc_info=error)
            return
        where = "".join(traceback.format_tb(error.__traceback__)[1:])
        hint = "`cyclorama study status` and the console have the message"
        log.error("the run of %s has failed with %s; %s\n%s", self.subject, type(error).__name__, hint, where)

    def _progress(self) -> dict[str, Any]:
        trial = self.current
        return {
            "subject": self.subject,
            "group": self.group,
            "done": len(self._finished),
            "total": self._last,
            "flagged": self._subject.flagged,
            "trial": trial and trial.number,
            "block": trial and trial.condition.block,
            "practice": trial and trial.condition.practice,
            "condition": trial and trial._record.planned.values,
            "waiting": self._keeper.waiting,
        }
