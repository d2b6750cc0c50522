"""Options and headings that commands in several modules share."""

from typing import Annotated

import typer

ROOM, OPERATING, RECORDINGS = "The room", "Operating", "Recordings and studies"
MACHINES = "Other machines and sites"
Url = Annotated[str, typer.Option(envvar="CYCLORAMA_URL", help="The address that the lab printed.")]
USUAL_URL = "http://127.0.0.1:8000"
Json = Annotated[bool, typer.Option("--json", help="Print what the REST API gives.")]
Level = Annotated[float, typer.Option(min=-90, max=-10, help="The noise's RMS level, in dB of full scale.")]
USUAL_LEVEL_DB = -30.0
