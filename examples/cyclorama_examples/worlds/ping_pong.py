"""Ping-pong, after GMD's AutoMove: a virtual player predicts the ball, steps to it and returns it.

    cyclorama up ping-pong                  watch two virtual players
    cyclorama up ping-pong --set play=true  take the near end

Button 1 changes between the two. Your wand is then a paddle, and its trigger starts each rally.
"""

import numpy as np

from cyclorama import Ball, Person, Signal, World
from cyclorama_examples.worlds.ping_pong_parts import hall, shots
from cyclorama_examples.worlds.ping_pong_parts.player import Player
from cyclorama_examples.worlds.ping_pong_parts.rules import Game, Rally, Touch, Verdict

PAUSE, PATIENCE = 1.6, 3.0
"""Seconds between rallies; and without a touch, after which the ball is dead."""
CALM, NERVES = 6, 0.35
"""After so many strokes, each one puts a virtual player's blade further off, in degrees. So rallies end."""

world = World("ping-pong")
seed = world.option("seed", 0)
hall.add_hall(world)
hall.add_table(world)
ball, board, visitor = hall.add_ball(world), hall.Scoreboard(world), world.participant()
players = [
    Player(world, 0, Person(shirt=hall.COLORS[0], hair_style="bun", figure="slim"), ball, seed),
    Player(world, 1, Person(shirt=hall.COLORS[1], skin="#8d5a3c", hair="#17120f"), ball, seed),
]
paddle = hall.add_paddle(world, "paddle", visitor.wand)
hall.put_in_hand(paddle)
paddle.visible = world.option("play", False)
PADDLES = {"paddle.blade": 0, "near.paddle.blade": 0, "far.paddle.blade": 1}


class Match:
    def __init__(self) -> None:
        self.game, self.chance = Game(), np.random.default_rng(seed)
        self.rally: Rally | None = None
        self.quiet_since = 0.0

    def seat(self, is_playing: bool) -> None:
        """Put the visitor at the near end or beside the table, for a new game."""
        self.game, self.rally, self.quiet_since = Game(), None, world.time
        with world.batch():
            paddle.visible, players[0].place.visible = is_playing, not is_playing
            world.entity("paddle.blade").rigid = hall.RUBBER if is_playing else None
            world.entity("near.paddle.blade").rigid = None if is_playing else hall.RUBBER
            visitor.place(*(((0, 0, 2.2), {"yaw": 0}) if is_playing else ((2.7, 0, 0.9), {"yaw": 75})))
            self.announce("Pull the trigger to serve" if is_playing else "Button 1 to play")

    def announce(self, call: str) -> None:
        names = ["You" if paddle.visible else "Amber", "Teal"]
        if self.game.winner is not None:
            call = f"Game: {names[self.game.winner]}"
        board.show(names, self.game.points, self.game.server, call)

    async def serve(self) -> None:
        if self.game.winner is not None:
            self.game = Game(first_server=1 - self.game.first_server)
        self.announce(" ")
        if paddle.visible and self.game.server == 0:
            x = np.clip(paddle.world_position[0], -0.6, 0.6)
            held = Ball(world.time, np.array([x, shots.SERVED_FROM, hall.LENGTH / 2]), *np.zeros((2, 3)))
            self.feed(shots.choose_serve(held, self.chance).ball)
            return
        self.rally = rally = Rally(self.game.server)
        self.quiet_since = world.time
        await players[rally.striker].serve()

    def feed(self, served: Ball) -> None:
        """The visitor's serve is made for them."""
        self.rally, self.quiet_since = Rally(0), world.time
        self.rally.touch("paddle", 0)
        with world.batch():
            ball.position = served.position
            ball.launch(served.velocity, served.spin)

    def follow(self, hit: Signal) -> None:
        if not (rally := self.rally):
            return
        self.quiet_since, other, seen = world.time, hit.value["other"], Ball.of(hit.value)
        x, y, z = hit.value["point"]
        is_on_top = other == "table" and y > hall.HEIGHT - 0.005
        what: Touch = (
            "paddle" if other in PADDLES else "table" if is_on_top else "net" if other == "net" else "other"
        )
        if verdict := rally.touch(what, PADDLES.get(other, int(z < 0)), hall.is_over_table(x, z)):
            self.settle(verdict)
        elif rally.strokes and (rally.receiver or not paddle.visible):
            nerves = NERVES * max(0, rally.strokes - CALM)
            players[rally.receiver].receive(seen, len(rally.bounces_due), nerves)

    def settle(self, verdict: Verdict) -> None:
        if verdict.winner is not None:
            self.game.points[verdict.winner] += 1
        self.rally, self.quiet_since = None, world.time
        self.announce(verdict.why)

    async def tend(self) -> None:
        quiet = world.time - self.quiet_since
        if self.rally and quiet > PATIENCE and (verdict := self.rally.touch("other")):
            self.settle(verdict)
        elif not (self.rally or paddle.visible) and quiet > PAUSE:
            await self.serve()


match = Match()
ball.on("hit")(match.follow)
world.every(0.2)(match.tend)
world.on_start(lambda: match.seat(paddle.visible))
visitor.wand.button(1).on_press(lambda: match.seat(not paddle.visible))


@visitor.wand.trigger.on_press
async def start_a_rally() -> None:
    if paddle.visible and not match.rally:
        await match.serve()


world.run()
