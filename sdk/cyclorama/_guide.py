"""A ready-made actor, who shows exhibits to whoever comes near."""

from collections.abc import Sequence
from typing import NamedTuple

from cyclorama import deeds
from cyclorama._actor import Actor
from cyclorama._entity import Entity
from cyclorama._speaking import VoiceLike
from cyclorama_core.faces.expressions import Feature
from cyclorama_core.pose.algebra import carry

_VISITOR = "@visitor"
_POLITE_M, _NEAR_M, _WITHIN_EARSHOT_M = 1.2, 1.6, 3.5


class Exhibit(NamedTuple):
    """Something to point at, and what to say about it, as for `Body.say`."""

    entity: Entity | str
    text: str = ""
    sound: VoiceLike | None = None
    expression: Feature = "smile"


Remark = str | deeds.Deed | None
"""A text, or a `deeds.say` with a sound."""


def _saying(remark: Remark) -> list[deeds.Deed]:
    return [deeds.say(remark)] if isinstance(remark, str) else [remark] if remark else []


def make_guide(
    actor: Actor, exhibits: Sequence[Exhibit], greeting: Remark, farewell: Remark, notice: float, leave: float
) -> None:
    post, ahead = actor.body.world_position, carry(actor.body._world_placement(), (0.0, 0.0, -1.0))
    look, attend = deeds.look_at(_VISITOR), [deeds.look_at(_VISITOR), deeds.face(_VISITOR)]
    shown = [f"shown_{number}" for number in range(1, len(exhibits) + 1)]
    tour = ["noticed", "stays", "greeted", *shown, "parted"]

    actor.receptor("visitor", "nearest", of=post, within=notice, keep=leave)
    actor.receptor("gap", "distance", to=_VISITOR)
    actor.receptor("away", "distance", to=post, rate=2)
    actor.remember(*tour, "settled")
    actor.sensor("placed", f"stays or gap < ({_WITHIN_EARSHOT_M} if placed else {_NEAR_M})")
    actor.sensor("home", "away < 0.5")

    actor.skill("notice", look, deeds.express("surprise"), deeds.wait(0.6), gives=["noticed", "not settled"])
    walk = deeds.go_to(_VISITOR, distance=_POLITE_M)
    actor.skill("approach", look, deeds.express("smile"), walk, needs="noticed", gives="placed")
    actor.skill("stay", needs="noticed", gives=["stays", "placed"], cost=5)  # if there is no way to them
    hello = [*attend, deeds.express("smile"), *_saying(greeting)]
    actor.skill("greet", *hello, needs=["noticed", "placed"], gives="greeted")
    for number, (exhibit, before) in enumerate(zip(exhibits, ["greeted", *shown], strict=False), 1):
        actor.skill(
            f"show-{number}",
            deeds.look_at(exhibit.entity),
            deeds.face(exhibit.entity, _VISITOR),
            deeds.point_at(exhibit.entity),
            deeds.express(exhibit.expression),
            deeds.wait(0.9),
            look,
            deeds.say(exhibit.text, exhibit.sound),
            deeds.wait(0.4),
            needs=["placed", before],
            gives=shown[number - 1],
        )
    goodbye = [*attend, deeds.express("smile"), *_saying(farewell), deeds.nod()]
    actor.skill("part", *goodbye, needs=["placed", tour[-2]], gives="parted")
    forgotten = dict.fromkeys(tour, False)
    actor.skill("forget", gives=forgotten)
    back = [deeds.express("neutral"), deeds.go_to(post), deeds.face(ahead)]
    actor.skill("return", *back, gives=["home", "settled"])

    actor.goal("lose-interest", forgotten, when="not visitor", priority=2)
    actor.goal("host", "parted", when="visitor", priority=1)
    actor.goal("rest", ["home", "settled"], when="parted or not visitor")
