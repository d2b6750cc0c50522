"""A wand that slides over a surface is heard where it is, and felt through the floor."""

import math

from cyclorama_audio.engine import Engine
from cyclorama_audio.player import Player
from cyclorama_core.pose.algebra import conjugate, rotate
from cyclorama_core.sound.attributes import SURFACE, Playing
from cyclorama_proto.hearing import Audible, Listener
from cyclorama_proto.values import Vec3

_ALWAYS = dict(Playing())
_USUAL_GRAIN_M = 0.01
"""That of the friction model, whose `drive` is metres a second."""
_RESTING = 0.02
"""Below this speed, it is taken for the tracker's jitter."""


class Surfaces:
    def __init__(self, engine: Engine, first_slot: int) -> None:
        self._engine, self._first_slot = engine, first_slot
        self._shakers = [name for name, each in engine.site.loudspeakers.items() if each.role == "shaker"]
        self._players: dict[int, Player] = {}
        self._touches: dict[int, tuple[int, int, Vec3]] = {}
        """By participant: the surface, the frame's time, and where on the surface the wand was."""

    def cut(self) -> None:
        for player in self._players.values():
            player.end()
        self._players, self._touches = {}, {}

    def feel(self, listeners: list[Listener], entities: dict[int, Audible]) -> None:
        for number, person in enumerate(listeners):
            surface = SURFACE.of(entities[person.touched].values) if person.touched in entities else None
            if not (surface or number in self._touches):
                continue
            values: dict[str, object] = {}
            if surface and (speed := self._speed(number, person)) is not None:
                drive = speed * _USUAL_GRAIN_M / surface["grain"] * (speed > _RESTING)
                values = {
                    "playing": _ALWAYS,
                    "drive": drive,
                    "tone": surface["roughness"],
                    "volume": surface["strength"],
                }
            elif not surface:
                del self._touches[number]
            sounds = [{"tier": "static", "near": 0.3}] + [{"speakers": self._shakers}] * bool(self._shakers)
            for slot, sound in enumerate(sounds, self._first_slot + 2 * number):
                entity = Audible(slot, 0, "a wand", None, values | {"sound": {"synth": "friction", **sound}})
                if slot not in self._players:
                    self._players[slot] = Player(self._engine, entity, person.wand)
                self._players[slot].update(entity)

    def _speed(self, number: int, person: Listener) -> float | None:
        wand, thing = self._engine.places[[person.wand, person.touched]]
        spot = rotate(conjugate(tuple(thing["framed_rotation"])), tuple(wand["framed"] - thing["framed"]))
        before, self._touches[number] = self._touches.get(number), (person.touched, int(wand["stamp"]), spot)
        if before is None or before[0] != person.touched or before[1] >= wand["stamp"]:
            return None
        return float(math.dist(spot, before[2]) / wand["scale"] / ((wand["stamp"] - before[1]) / 1e9))
