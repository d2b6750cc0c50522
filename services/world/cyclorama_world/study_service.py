"""A world under `--study`: each run of its script begins with an empty scene, and no guest comes in."""

from cyclorama_proto import subjects
from cyclorama_proto.control import Nothing, Outcome
from cyclorama_proto.edits import Edit, SetRate
from cyclorama_proto.errors import Refusal
from cyclorama_world.service import WorldService
from cyclorama_world.study_mode import with_fixed_predictions


class StudyService(WorldService):
    _declaration: str | None = None

    def _vet(self, edit: Edit) -> Edit:
        return super()._vet(with_fixed_predictions(edit, self.lab.site))

    async def _prepare(self) -> None:
        await self._forget()
        await self.lab.bus.answer(subjects.FRESH_START, self._start_afresh)
        await super()._prepare()

    def _is_open_to_guests(self, is_here: bool) -> bool:
        raise Refusal("the host runs a study, and takes no guests", "conflict")

    async def _declare_script(self, edit: Edit) -> None:
        if edit.id != self._declaration:  # which may be sent twice
            await self._forget()
            self._declaration = edit.id
        await super()._declare_script(edit)

    async def _forget(self) -> None:
        await super()._forget()
        await self._commit(Edit([SetRate(1.0)]))

    async def _start_afresh(self, _: Nothing) -> Outcome:
        await self._pedigree.refuse_if_saved_since()
        if self._script:
            await self._script.start_over()
        return Outcome(None)
