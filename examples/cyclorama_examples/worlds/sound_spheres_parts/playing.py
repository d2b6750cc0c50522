"""Spheres that are pumped up, knock, flash and burst."""

import random

from cyclorama import Participant, Press, Sound, World, Zone
from cyclorama_examples.worlds.kit import Point
from cyclorama_examples.worlds.sound_spheres_parts import shapes

COUNT = 12
BURSTS_AT = 2.6
"""A sphere's scale is its air. It is empty at 1."""
PUMPING, LEAKING = 0.5, 0.03
"""Of scale, a second."""
NOTICE = 0.12
"""Seconds, so that every screen and loudspeaker has heard of a beat before it is due."""
PATIENCE = 15.0
"""Left alone for so long, spheres fill by themselves."""


class Sphere:
    """All that lasts of it is in the scene, so it goes on when this script is run again."""

    def __init__(self, world: World, number: int, centre: Point, zone: Zone | None, bang: Sound) -> None:
        self._world, self._bang = world, bang
        self.interval = 0.62 * 1.017**number  # so near to each other that the pattern is always shifting
        self.color = shapes.color(number / COUNT)
        self.body = shapes.add_sphere(world, number, self.color, centre, zone)
        pitch = {"frequency": shapes.frequency(number), "decay": 0.42 - 0.02 * number}
        self.knock = self.body.add_sound(
            synth="wood", settings=pitch, every=self.interval, with_frame=True, near=2.5, volume=0.4, tone=0.6
        )
        self.is_filling = self.is_busy = False
        self.aimers: set[Participant | None] = set()
        self.body.on("hover")(lambda signal: self.aimers.add(signal.participant))
        self.body.on("unhover")(lambda signal: self.aimers.discard(signal.participant))

    def glide(self, scale: float, rate: float) -> None:
        self.body.tween(max(abs(scale - self.body.scale) / rate, 0.05), scale=scale, ease="linear")

    def start(self) -> None:
        """The flash and the knock are given the same times, and then need no more messages."""
        if not self.knock.playing:
            first = self._world.time + NOTICE
            with self._world.batch():
                self.body.attach("flash", glow=self.color, lamps=1, interval=self.interval, start=first)
                self.knock.play(at=first)

    def hush(self) -> None:
        if self.knock.playing:
            with self._world.batch():
                self.body.detach("flash")
                self.knock.stop()

    def tend(self, pumpers: set[Participant]) -> None:
        was_filling, self.is_filling = self.is_filling, not pumpers.isdisjoint(self.aimers)
        if self.is_busy:
            return
        if (air := self.body.scale) >= BURSTS_AT or not self.body.visible:
            self.is_busy = True
            self._world.after(0.001)(self.burst)
        elif self.is_filling and not was_filling:
            self.start()
            self.glide(BURSTS_AT + 0.1, PUMPING)
        elif was_filling and not self.is_filling:
            self.glide(1, LEAKING)
        elif air <= 1 and not self.is_filling:
            self.hush()

    async def burst(self) -> None:
        moment, blast = self._world.time + NOTICE, self._world.entity("blast")
        with self._world.batch():
            self.hush()
            blast.position = place = self.body.world_position
            blast.attach("flash", lamps=1, decay=0.9, start=moment)
            self._bang.play(at=moment)
        await self._world.sleep(NOTICE)
        self.body.set(visible=False, scale=0.05)
        shards = shapes.add_shards(self._world, f"{self.body.name}.shards", place, self.color)
        await shards.attach_members("explosion", speed=4, gravity=0, duration=1.6)
        shards.delete()
        await self._world.sleep(2)
        self.body.visible = True
        await self.body.tween(1.5, scale=1)
        self.is_filling = self.is_busy = False

    async def fill_itself(self) -> None:
        self.is_busy = True
        self.start()
        await self.body.tween(0.6, scale=random.uniform(1.4, 2))
        self.glide(1, LEAKING)
        self.is_filling = self.is_busy = False


class SoundSpheres:
    """The whole installation. In a `zone`, it sleeps with that, and the pumps are put away."""

    def __init__(self, world: World, centre: Point, zone: Zone | None = None) -> None:
        self._world, self._zone = world, zone
        blast = world.add("blast", parent=zone, light={"color": "#ffe9c9", "intensity": 220}, lamps=0)
        self.bang = blast.add_sound(shapes.bang(), sample_rate=shapes.RATE, near=4, with_frame=True)
        self.spheres = [Sphere(world, number, centre, zone, self.bang) for number in range(COUNT)]
        self._pumpers: set[Participant] = set()
        self._last_pumped = -PATIENCE
        every = zone.every if zone else world.every
        every(0.05)(self._tend)
        every(0.2)(self._invite)
        world.on_start(self._let_go)
        world.on_leave(lambda person: self._pumpers.discard(person))

    def give_pump(self, person: Participant) -> None:
        name, trigger = f"{person.name}.pump", person.wand.trigger
        pump = self._world.add_model(name, shapes.pump(), parent=person.wand, glow="#20222b", scale=0.7)
        hiss = pump.add_sound(
            synth="noise", settings={"color": "white"}, volume=0.08, fade=0.06, tier="static"
        )
        hiss.bind("playing", trigger)
        if self._zone:
            pump.bind("visible", self._zone.source("visible"))

        @trigger.on_press
        def start_pumping(press: Press) -> None:
            self._pumpers.add(person)
            for sphere in self.spheres:
                (sphere.aimers.add if press.target is sphere.body else sphere.aimers.discard)(person)

        @trigger.on_release
        def stop_pumping() -> None:
            self._pumpers.discard(person)
            self._last_pumped = self._world.time

    def _tend(self) -> None:
        for sphere in self.spheres:
            sphere.tend(self._pumpers)

    async def _invite(self) -> None:
        empty = [sphere for sphere in self.spheres if not (sphere.knock.playing or sphere.is_busy)]
        is_alone = not self._pumpers and abs(self._world.time - self._last_pumped) >= PATIENCE
        if len(empty) > COUNT - 5 and is_alone:
            await random.choice(empty).fill_itself()

    def _let_go(self) -> None:
        """The script's last run may have ended in the middle of a stroke."""
        for sphere in self.spheres:
            sphere.glide(1, LEAKING if sphere.body.scale > 1 else 1)
