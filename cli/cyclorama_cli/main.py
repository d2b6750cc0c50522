"""The command line. Each command imports only what it needs, because start-up time counts."""

import gc
import os
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cyclorama_cli.brokers.commands import add_link_commands
from cyclorama_cli.calibration.commands import calibrate_app
from cyclorama_cli.emulate import emulate
from cyclorama_cli.machine.commands import add_machine_commands
from cyclorama_cli.operating import sending
from cyclorama_cli.operating.commands import add_commands
from cyclorama_cli.options import MACHINES, OPERATING, RECORDINGS, ROOM, USUAL_LEVEL_DB, USUAL_URL, Level, Url
from cyclorama_cli.recorder.commands import add_recorder_commands
from cyclorama_cli.study.commands import study_app
from cyclorama_cli.terminal import plain
from cyclorama_cli.tokens import token_app
from cyclorama_core.secrecy import without_secrets
from cyclorama_proto.errors import Refusal, SetupError

app = typer.Typer(
    help="Runs an immersive lab: trackers in, frame-locked walls out, one shared world between.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
test_app = typer.Typer(help="Try out the equipment of a running lab.", no_args_is_help=True)
app.add_typer(test_app, name="test", rich_help_panel=ROOM)
app.add_typer(calibrate_app, name="calibrate", rich_help_panel=ROOM)
app.add_typer(token_app, name="token", rich_help_panel=OPERATING)
app.add_typer(study_app, name="study", rich_help_panel=RECORDINGS)


class Pattern(StrEnum):
    GRID = "grid"
    WHITE = "white"
    GREY = "grey"
    BLACK = "black"
    OFF = "off"


class ServiceName(StrEnum):
    BROKER = "broker"
    WORLD = "world"
    PARTICIPANT = "participant"
    RENDER = "render"
    TRACKER = "tracker"
    AUDIO = "audio"
    PHYSICS = "physics"
    VIDEO = "video"
    EFFECTS = "effects"
    RECORDER = "recorder"
    GATEWAY = "gateway"


_WORLD_HELP = (
    "A script, an XML story, or a built-in world: metro, workshop, gallery, sound-spheres, hummingbird, "
    "fairy-sports, ping-pong, kitchen, reaction-time, courtyard, teleport, wind-tunnel, molecules, "
    "statistics, surfaces, symbots, caveland, hall, garden or empty."
)
_SITE_HELP = (
    "A built-in site (desktop, cyberstage, cube, powerwall, workbench, dome, headset, stage, courtyard, "
    "courtyard-set) or a file."
)
Site = Annotated[str, typer.Option(envvar="CYCLORAMA_SITE", help=_SITE_HELP)]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port for REST and the console.")]
Host = Annotated[str, typer.Option(help="The address for REST. Any but loopback needs CYCLORAMA_TOKEN.")]
Headless = Annotated[bool, typer.Option("--headless", help="Draw off-screen, even if there is a display.")]
Data = Annotated[Path | None, typer.Option(envvar="CYCLORAMA_DATA", help="The folder that keeps the scene.")]
Worlds = Annotated[
    Path | None,
    typer.Option(envvar="CYCLORAMA_WORLDS", help="A folder of more worlds for the operator to choose from."),
]
_LISTEN_HELP = "HOST:PORT for the broker, to let other machines join."
_STUDY_HELP = "The same for everyone: a fresh scene, no reloading, fixed prediction and quality, no edits."


@app.command()
def up(
    world: Annotated[str, typer.Argument(envvar="CYCLORAMA_WORLD", help=_WORLD_HELP)] = "metro",
    site: Annotated[
        str | None,
        typer.Option(envvar="CYCLORAMA_SITE", help=_SITE_HELP, show_default="desktop, or the world's own"),
    ] = None,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    data: Data = None,
    headless: Headless = False,
    broker_listen: Annotated[
        str, typer.Option(help=_LISTEN_HELP, show_default="a free port")
    ] = "127.0.0.1:0",
    options: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An option of the world's own.")
    ] = None,
    worlds: Worlds = None,
    study: Annotated[bool, typer.Option("--study", envvar="CYCLORAMA_STUDY", help=_STUDY_HELP)] = False,
) -> None:
    """Run a whole lab on this machine, until Ctrl-C."""
    from cyclorama_cli.launcher import launch
    from cyclorama_core.plugins import registry

    if site is None:
        is_built_in = all(world in registry.names(kind) for kind in ("worlds", "sites"))
        site = world if is_built_in else "desktop"
    if options:
        os.environ["CYCLORAMA_OPTIONS"] = shlex.join(options)
    os.environ["CYCLORAMA_STUDY"] = str(int(study))
    raise typer.Exit(launch(world, site, host, port, data, headless, broker_listen, worlds))


@app.command(rich_help_panel=MACHINES)
def serve(
    service: ServiceName,
    world: Annotated[str, typer.Option(envvar="CYCLORAMA_WORLD", help=_WORLD_HELP)] = "metro",
    site: Site = "desktop",
    port: Port = 8000,
    host: Host = "127.0.0.1",
    data: Data = None,
    headless: Headless = False,
    screen: Annotated[str | None, typer.Option(help="For render: wait for this screen and no other.")] = None,
    broker_listen: Annotated[str, typer.Option(help=_LISTEN_HELP)] = "127.0.0.1:4222",
    worlds: Worlds = None,
) -> None:
    """Run one service, as a container or another machine does.

    All but the broker need CYCLORAMA_BROKER, and CYCLORAMA_SECRET or CYCLORAMA_SECRET_FILE.
    Only the broker and the world read the site file; the others learn it from the world.
    """
    from cyclorama_cli.services import Options, run_service

    raise typer.Exit(
        run_service(service, Options(world, site, host, port, data, headless, screen, broker_listen, worlds))
    )


@app.command()
def check(
    file: Annotated[
        str,
        typer.Argument(
            help="A site (.toml, or a built-in name), a layout, a story, a model, an image, a sound, "
            "a flow, a molecule, a table, an HRTF (.sofa), a saved world or a recording (.mcap)."
        ),
    ],
    draw: Annotated[Path | None, typer.Option(help="Draw the room in this PNG file.")] = None,
) -> None:
    """Read a file and print what was understood, or why it cannot be used.

    For a room, also warn of gaps, mirrored screens, wrong units and the like, and propose the mend.
    """
    from cyclorama_cli.check import describe_file

    print("\n".join(describe_file(file, draw)))


@app.command("import", rich_help_panel=ROOM)
def import_(
    file: Annotated[
        Path,
        typer.Argument(
            help="Displays of SGCT, Unreal nDisplay, ParaView or MPCDI, "
            "or loudspeakers of IEM, the SoundScape Renderer or SpatGRIS."
        ),
    ],
) -> None:
    """Print another system's layout as a site file, and list what could not be carried over."""
    from cyclorama_cli.layouts.importing import import_layout

    imported = import_layout(file)
    sys.stdout.buffer.write(imported.text.encode())  # TOML is UTF-8, whatever the console's encoding
    sys.stdout.flush()
    for note in imported.notes:
        print(f"note: {note}", file=sys.stderr)


@test_app.command()
def screens(
    pattern: Annotated[Pattern, typer.Argument(case_sensitive=False)] = Pattern.GRID, url: Url = USUAL_URL
) -> None:
    """Show a test pattern on every screen of the running lab, until it is turned off."""
    sending.screens("pattern", [f"show={pattern}"], url)


@test_app.command()
def speakers(
    names: Annotated[
        list[str] | None, typer.Argument(help="Loudspeakers, groups or channels.", show_default="all")
    ] = None,
    level: Level = USUAL_LEVEL_DB,
    seconds: Annotated[float, typer.Option(min=0.05, max=300, help="How long each plays.")] = 1.5,
    loop: Annotated[bool, typer.Option("--loop", help="Go round again and again, until Ctrl-C.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Walk pink noise round the loudspeakers of the running lab, naming each as it plays."""
    from cyclorama_cli.speaker_test import walk_noise

    walk_noise(url, names or [], level, seconds, loop)


@app.command()
def new(folder: Path) -> None:
    """Start a world of your own: a script and its test, in a new folder."""
    from cyclorama_cli.scaffold import scaffold

    scaffold(folder)
    print(f"Made {folder / 'world.py'}. Run it with: cyclorama up {folder / 'world.py'}")


@app.command()
def save(file: Path, url: Url = USUAL_URL) -> None:
    """Write the running lab's scene, with its behaviours and assets, to a file."""
    from cyclorama_cli.rest_client import fetch
    from cyclorama_core.files import write_atomically

    write_atomically(file, content := fetch(url, "GET", "/scene"))
    print(f"Saved {file} ({len(content):,} bytes)")


@app.command()
def load(file: Path, url: Url = USUAL_URL) -> None:
    """Replace the running lab's scene with a saved one."""
    from cyclorama_cli.rest_client import details, fetch

    loaded = details(fetch(url, "PUT", "/scene", file.read_bytes(), about=file))
    print(f"Loaded {loaded['entities']} entities and {loaded['assets']} assets")


@app.command()
def reset(url: Url = USUAL_URL) -> None:
    """Forget all that has changed in the running lab since its script made it."""
    from cyclorama_cli.rest_client import fetch

    fetch(url, "POST", "/scene/reset")


@app.command(rich_help_panel=ROOM)
def devices(
    once: Annotated[bool, typer.Option("--once", help="Print the table once, as it is for a pipe.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each device's whole status once.")] = False,
    url: Url = USUAL_URL,
) -> None:
    """Show each device's rate, age, jitter and dropouts in the running lab, until Ctrl-C."""
    from cyclorama_cli.devices import watch_devices

    watch_devices(url, once, as_json)


app.command(rich_help_panel=ROOM)(emulate)
add_commands(app)
add_machine_commands(app)
add_link_commands(app)
add_recorder_commands(app)


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would spin, and the launcher forks
    gc.set_threshold(50_000)  # importing and compiling make many objects, and little garbage
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cyclorama")
    except (SetupError, Refusal, OSError) as error:
        sys.exit("\n".join(f"cyclorama: {plain(without_secrets(line))}" for line in str(error).splitlines()))
