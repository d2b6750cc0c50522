"""Running a study's subjects, and getting its tables."""

import asyncio
import io
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Response

from cyclorama_core.studies.orders import assign, plan, seats_taken
from cyclorama_core.studies.rosters import PATIENCE_S, fetch_dossiers, name_of
from cyclorama_core.studies.rows import SHEETS, sheet_of
from cyclorama_gateway.routes.common import Gateway, reply
from cyclorama_gateway.routes.recordings import ask_recorder
from cyclorama_gateway.studies import ask_script, describe_subject, find_study, fresh_start, progress
from cyclorama_proto import subjects
from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.studies import Design, Dossier, SubjectName, key_of, to_code
from cyclorama_proto.subject_measures import SubjectMeasures
from cyclorama_proto.values import Settings

router = APIRouter(tags=["studies"])
Which = Annotated[str | None, Query(description="The default is the running script's.")]
_ONE_AT_A_TIME = asyncio.Lock()
"""A second start would otherwise restart the script under the first."""
_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "parquet": "application/vnd.apache.parquet"}


class NewSubject(Settings):
    subject: str
    """A code, and never a name."""
    group: str | None = None
    """By default the groups are filled evenly."""
    measures: SubjectMeasures = SubjectMeasures()


class NewStudyExport(Settings):
    samples: Literal["csv", "parquet", "none"] = "csv"


@router.get("/study")
async def get_study(gateway: Gateway, study: Which = None) -> Response:
    """Its `design`, who is `running` and how far they are, and all `subjects`."""
    return reply(await progress(gateway, study))


@router.get("/study/plan")
async def get_plan(gateway: Gateway, subject: str = "S01", group: str | None = None) -> Response:
    """The trials that a new subject of this code would get now."""
    design = msgspec.convert(await ask_script(gateway, "design"), Design)
    _, roster = await find_study(gateway, None)
    group, number = assign(design, seats_taken(roster.subjects, not gateway.lab.setup.study), group)
    trials = await asyncio.to_thread(plan, design, subject, group, number)
    return reply({"subject": to_code(subject), "group": group, "number": number, "trials": trials})


@router.post("/study/subjects", status_code=201)
async def start_subject(new: NewSubject, gateway: Gateway, study: Which = None) -> Response:
    """It replies once the run is being recorded. A code that was used before is refused."""
    measures = new.measures.model_dump(exclude_none=True)
    return reply(
        await _begin(gateway, study, new.subject, group=new.group, resume=False, measures=measures), 201
    )


@router.post("/study/subjects/{code}/resume")
async def resume_subject(code: str, gateway: Gateway, study: Which = None) -> Response:
    """At the trial that they were in."""
    return reply(await _begin(gateway, study, code, group=None, resume=True, measures={}))


@router.post("/study/stop")
async def stop_subject(gateway: Gateway) -> Response:
    """Finished trials are kept, and the run can be resumed."""
    await ask_script(gateway, "stop")
    return reply(await progress(gateway, None))


@router.get("/study/subjects/{code}")
async def get_subject(code: str, gateway: Gateway, study: Which = None) -> Response:
    """With their `row` of the table of subjects, and their rows of `trials` and `unfinished`."""
    status, roster = await find_study(gateway, study)
    who = SubjectName(name_of(roster), to_code(code))
    dossier = await gateway.lab.bus.ask(subjects.DOSSIER, who, timeout_s=PATIENCE_S)
    rows = {name: sheet_of([dossier], name).filled() for name in SHEETS}
    rows_of_one = {"row": rows["subjects"][0], "trials": rows["trials"], "unfinished": rows["unfinished"]}
    return reply(describe_subject(dossier.subject, status) | rows_of_one)


@router.delete("/study/subjects/{code}")
async def delete_subject(code: str, gateway: Gateway, study: Which = None) -> Response:
    """All of theirs, for good: trials, answers, measures, recordings, and every export that has any of it."""
    async with _ONE_AT_A_TIME:
        status, roster = await find_study(gateway, study)
        who, running = SubjectName(name_of(roster), to_code(code)), status.get("running")
        if running and key_of(running["subject"]) == key_of(code):
            raise Refusal(f"{who.code} is running; stop that run first", "conflict")
        codes = [*(each.code for each in roster.subjects), *roster.deleted]
        if key_of(code) not in map(key_of, codes) and not roster.faults:
            raise Refusal(f"the study has no subject {who.code}; {suggest(who.code, codes)}", "unknown")
        # The subject stays listed until all else has gone, so a deletion that fails can be asked for again.
        gone = await ask_recorder(gateway, "studies", "forget", study=who.study, subject=who.code)
        await gateway.lab.bus.ask(subjects.DELETE_SUBJECT, who, timeout_s=PATIENCE_S)
    return reply({"subject": who.code} | gone)


@router.get("/study/tables/{file}", response_class=Response)
async def get_table(file: str, gateway: Gateway, study: Which = None) -> Response:
    """`trials`, `subjects`, `unfinished` or `dictionary`, with `.csv` or `.parquet`."""
    name = name_of((await find_study(gateway, study))[1])
    table, _, format = file.partition(".")
    content = await asyncio.to_thread(_written, await fetch_dossiers(gateway.lab.bus, name), table, format)
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    return Response(content, media_type=_MEDIA_TYPES[format], headers=headers)


@router.post("/study/export", status_code=202)
async def export_study(
    gateway: Gateway, order: NewStudyExport | None = None, study: Which = None
) -> Response:
    """All tables, with the samples, as one zip. It is a job like any other in `/exports`."""
    name, samples = name_of((await find_study(gateway, study))[1]), (order or NewStudyExport()).samples
    async with _ONE_AT_A_TIME:
        return reply(await ask_recorder(gateway, "studies", "export", study=name, samples=samples), 202)


async def _begin(gateway: Gateway, study: str | None, subject: str, **order: Any) -> dict[str, Any]:
    order["subject"] = to_code(subject)
    async with _ONE_AT_A_TIME:
        if study and not (await find_study(gateway, study))[0]:
            raise Refusal(f"the running script does not offer the study {study}", "conflict")
        await ask_script(gateway, "check", **order)
        await fresh_start(gateway)
        await ask_script(gateway, "start", is_starting=True, **order)
    return await progress(gateway, study)


def _written(dossiers: list[Dossier], table: str, format: str) -> bytes:
    from cyclorama_core.studies.tables import NAMES, table_of, write_table  # Arrow is slow to import

    files = [f"{name}.{suffix}" for name in NAMES for suffix in _MEDIA_TYPES]
    if (file := f"{table}.{format}") not in files:
        raise Refusal(f"there is no table {file[:60]!r}; {suggest(file, files)}", "unknown")
    write_table(content := io.BytesIO(), table_of(dossiers, table), format)
    return content.getvalue()
