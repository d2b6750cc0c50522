"""The commands that make recordings into other files. Each imports only what it needs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from cyclorama_cli.operating.arguments import pairs_of
from cyclorama_cli.options import USUAL_URL, Url

Force = Annotated[bool, typer.Option("--force", help="Replace what is there.")]
_Output = Annotated[Path | None, typer.Option("--output", "-o", show_default="named after the recording")]
_More = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any other of the kind's options.")
]
_Seconds = Annotated[float | None, typer.Option(metavar="SECONDS", help="From the first frame.")]


class Kind(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    BVH = "bvh"
    MP4 = "mp4"


def given(**options: object) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def export(
    kind: Annotated[Kind, typer.Argument(case_sensitive=False)],
    recording: Annotated[str, typer.Argument(help="An .mcap file, or the name of one in the running lab.")],
    output: _Output = None,
    start: _Seconds = None,
    end: _Seconds = None,
    tables: Annotated[
        list[str] | None, typer.Option("--table", metavar="NAME", help="csv, parquet: only these.")
    ] = None,
    entities: Annotated[
        list[str] | None,
        typer.Option("--entity", metavar="NAME", help="csv, parquet: whose poses. * stands for anything."),
    ] = None,
    body: Annotated[str | None, typer.Option(help="bvh: which, if there are several.")] = None,
    frame_rate: Annotated[float | None, typer.Option(help="bvh, mp4.")] = None,
    follow: Annotated[str | None, typer.Option(metavar="ENTITY", help="mp4: see it from there.")] = None,
    camera: Annotated[str | None, typer.Option(metavar="SCREEN", help="mp4: its recorded pictures.")] = None,
    width: Annotated[int | None, typer.Option(help="mp4.")] = None,
    height: Annotated[int | None, typer.Option(help="mp4.")] = None,
    more: _More = None,
    force: Force = False,
    url: Url = USUAL_URL,
) -> None:
    """Make a recording into tables, a motion file or a video.

    Tables go into a folder, unless --output ends with .zip.
    """
    from cyclorama_cli.recorder.exporting import make_export

    options = given(start=start, end=end, tables=tables, entities=entities, body=body, frame_rate=frame_rate)
    options |= given(camera=camera, width=width, height=height) | pairs_of(more)
    if follow:
        viewpoint = options.get("viewpoint", {})
        options["viewpoint"] = viewpoint | {"follow": follow} if isinstance(viewpoint, dict) else viewpoint
    make_export(url, kind, [recording], options, output, force)


def report(
    recordings: Annotated[list[str], typer.Argument(help=".mcap files, or names in the running lab.")],
    output: _Output = None,
    title: Annotated[str | None, typer.Option(help="The page's heading.")] = None,
    more: _More = None,
    force: Force = False,
    url: Url = USUAL_URL,
) -> None:
    """Review one trial, or compare several, in a page of HTML that needs nothing else."""
    from cyclorama_cli.recorder.exporting import make_export

    make_export(url, "report", recordings, given(title=title) | pairs_of(more), output, force)
