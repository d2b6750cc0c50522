"""Says in words what a site's lights and actuators are."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from cyclorama_cli.room.wording import counted, listed
from cyclorama_proto.fixtures import Fixture, universe_of
from cyclorama_proto.site import Site

_MOST_DESCRIBED = 200


def describe_fixtures(site: Site) -> Iterator[str]:
    counts = Counter(universe_of(fixture, site.dmx) for fixture in site.fixtures.values())
    where = f", from node {site.effects.node}" if site.effects.node else ""
    for name, universe in site.dmx.items():
        yield f"dmx {name}: {universe.place}{where}, {counted(counts[name], 'fixture')}"
    for name, fixture in islice(site.fixtures.items(), _MOST_DESCRIBED):
        yield f"fixture {name}: {', '.join(_parts(fixture, universe_of(fixture, site.dmx)))}"
    if len(site.fixtures) > _MOST_DESCRIBED:
        yield f"and {counted(len(site.fixtures) - _MOST_DESCRIBED, 'more fixture')}"


def _parts(fixture: Fixture, universe: str | None) -> Iterator[str]:
    channels = [each.name + " of 16 bits" * (each.bits == 16) for each in fixture.layout]
    yield f"{fixture.type or 'its own channels'} ({listed(channels)})"
    if first := fixture.address:
        span = (
            f"addresses {first} to {first + fixture.width - 1}" if fixture.width > 1 else f"address {first}"
        )
        yield f"at {span} of {universe}"
    else:
        yield "simulated, since it has no address"
    lit = [f"{each.name} {level:g}" for each in fixture.layout if (level := fixture.safe_level(each.name))]
    yield f"safe at {listed(lit) if lit else 0}"
    if fixture.limit:
        yield "on for at most {:g} s before a rest of {:g} s".format(*fixture.limit)
    if not fixture.does_resume:
        yield "never resumes by itself"
