"""Takes a person with a sound level meter round the loudspeakers."""

from statistics import median

from cyclorama_cli.calibration.levels import balance, full_scale, parse_reading
from cyclorama_cli.calibration.session import Session
from cyclorama_cli.calibration.site_editor import Changes
from cyclorama_cli.room.wording import listed, point
from cyclorama_cli.speaker_test import Noise, Outlet, noise_in, outlets
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.site import Site

_PLAYS_S = 120.0
_ODD_DB, _MOST_BOOST_DB = 10.0, 12.0
_CREST_DB = 12.0
"""How far the noise's peaks are above its RMS level."""


def calibrate_speakers(session: Session, level_db: float) -> None:
    site = session.with_the_same_sound()
    steps = [each for each in outlets(site) if each.role in ("main", "subwoofer")]
    if all(each.role != "main" for each in steps):
        raise SetupError("the site has no loudspeakers to measure; for headphones, set gain_db by ear")
    _check_headroom(site, steps, level_db)
    head = site.participants[site.audio.listener or next(iter(site.participants))].head_at_rest
    if unmeasured := [each.name for each in outlets(site) if each not in steps]:
        print(f"Shakers and headphones keep their gains: {listed(unmeasured)}.")
    print(
        f"Hold the meter at {point(head)}, pointing up, set to slow and to Z or C weighting.\n"
        "Type each reading in dB. Enter plays again, s skips, b goes back a step, and Ctrl-C gives up.\n"
    )
    with noise_in(session.url, level_db, steps[0].name) as noise:
        levels = _measure(site, steps, noise)
    gains, level = balance(site, levels)
    print()
    for name, gain in list(gains.items()):
        if gain > _MOST_BOOST_DB:  # the meter may have read the room, and mending a cable would bring a blast
            print(f"{name} keeps its gain, since it would need {gain:+g} dB; check its cable and amplifier.")
            del gains[name]
        else:
            print(f"{name}: gain_db {site.loudspeakers[name].gain_db:g} becomes {gain + 0.0:g}")
    print(f"Full scale is {level:g} dB SPL.")
    changes: Changes = {("loudspeakers", name, "gain_db"): gain for name, gain in gains.items()}
    session.keep_for_restart({**changes, ("audio", "full_scale_spl"): level})


def _check_headroom(site: Site, steps: list[Outlet], level_db: float) -> None:
    gain = min(max(site.loudspeakers[each.name].gain_db for each in steps), 40)
    if 10 ** ((level_db + gain + _CREST_DB) / 20) > site.audio.ceiling:
        raise SetupError(f"the limiter would turn noise at {level_db:g} dB down; give a lower --level")


def _measure(site: Site, steps: list[Outlet], noise: Noise) -> dict[str, float]:
    """Each one's level at full scale. One that is far from the others is asked for once more."""
    levels: dict[int, float | None] = {}
    doubted: set[int] = set()
    while True:
        while missing := [index for index in range(len(steps)) if index not in levels]:
            name, channel, *_ = steps[index := missing[0]]
            noise.play(name, _PLAYS_S)
            typed = _ask(f"{index + 1}/{len(steps)} {name}, on channel {channel}: ")
            if typed.lower() in ("b", "back"):
                levels.pop(index - 1, None)
            elif typed.lower() in ("s", "skip"):
                levels[index] = None
            elif typed:
                try:
                    levels[index] = full_scale(site, name, parse_reading(typed), noise.level_db)
                except Refusal as refusal:
                    print(f"    Not taken: {refusal}.")
        if not (taken := {index: level for index, level in levels.items() if level is not None}):
            raise SetupError("every step was skipped; nothing was changed")
        usual = median(taken.values())
        odd = [
            index for index, level in taken.items() if abs(level - usual) > _ODD_DB and index not in doubted
        ]
        if not odd:
            return {steps[index].name: taken[index] for index in sorted(taken)}
        for index in odd:
            print(f"{steps[index].name} is {taken[index] - usual:+.0f} dB from the others. Read it again.")
            doubted.add(index)
            del levels[index]


def _ask(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        raise SetupError("the input ended before the last step; nothing was changed") from None
