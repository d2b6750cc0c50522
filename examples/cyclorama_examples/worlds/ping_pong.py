"""Ping-pong, after GMD's AutoMove: a virtual player predicts the ball, steps to it and returns it.

    cyclorama up ping-pong                  watch two virtual players
    cyclorama up ping-pong --set play=true  take the near end

Button 1 changes between the two. To play, you need a tracked wand: it is the paddle, and its trigger serves.
"""

import numpy as np

from cyclorama import Ball, Person, Signal, World
from cyclorama_examples.worlds.ping_pong_parts import hall, shots
from cyclorama_examples.worlds.ping_pong_parts.player import Player
from cyclorama_examples.worlds.ping_pong_parts.rules import Game, Rally, Touch, Verdict

PAUSE, HOLD, PATIENCE = 1.6, 0.8, 3.0
"""Seconds between rallies; before a toss; and without a touch, after which the ball is dead."""
CALM, NERVES = 6, 0.35
"""After so many strokes, each one puts a virtual player's blade further off, in degrees. So rallies end."""
AT_THE_END, BESIDE = ((0, 0, 2.2), {"yaw": 0}), ((3.3, 0, 0.5), {"yaw": 82})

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
TOUCHES: dict[str, tuple[Touch, int]] = {
    "paddle.blade": ("paddle", 0),
    "near.paddle.blade": ("paddle", 0),
    "far.paddle.blade": ("paddle", 1),
    "net": ("net", 0),
}


class Match:
    def __init__(self) -> None:
        self.game, self.chance = Game(), np.random.default_rng(seed)
        self.rally: Rally | None = None
        self.quiet_since = 0.0
        """The world time of the last touch or verdict, or one when the server holds the ball."""

    def seat(self, is_playing: bool) -> None:
        """Put the visitor at the near end or beside the table, for a new game."""
        self.game, self.rally, self.quiet_since = Game(), None, world.time
        with world.batch():
            paddle.visible, players[0].place.visible = is_playing, not is_playing
            world.entity("paddle.blade").rigid = hall.RUBBER if is_playing else None
            world.entity("near.paddle.blade").rigid = None if is_playing else hall.RUBBER
            visitor.place(*(AT_THE_END if is_playing else BESIDE))
            board.hang(is_playing)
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
        self.rally = rally = Rally(self.game.server)
        self.quiet_since, is_own = world.time + HOLD / 2, paddle.visible and rally.striker == 0
        if is_own:
            across = np.clip(paddle.world_position[0], -0.6, 0.6)
            place = np.array([across, shots.SERVED_FROM, hall.LENGTH / 2])
        else:
            place = players[rally.striker].step_up(HOLD)
        with world.batch():
            ball.position = place
            ball.tween(2 * HOLD, position=place)  # which holds it there
        await world.sleep(HOLD)
        if self.rally is rally and is_own:
            self.feed(shots.choose_serve(Ball(0, place, np.zeros(3), np.zeros(3)), self.chance).ball)
        elif self.rally is rally:
            await players[rally.striker].serve(place)

    def feed(self, served: Ball) -> None:
        """The visitor's serve is made for them."""
        self.rally, self.quiet_since = Rally(0), world.time - HOLD / 2
        self.rally.touch("paddle", 0)
        with world.batch():
            ball.position = served.position
            ball.launch(served.velocity, served.spin)

    def follow(self, hit: Signal) -> None:
        rally, seen, other, (x, y, z) = self.rally, Ball.of(hit.value), hit.value["other"], hit.value["point"]
        if not rally or seen.time < self.quiet_since:
            return
        self.quiet_since = seen.time
        what, end = TOUCHES.get(other, ("other", 0))
        if other == "table" and y > hall.HEIGHT - 0.005:  # its sides do not count
            what, end = "table", int(z < 0)
        if verdict := rally.touch(what, end, hall.is_over_table(x, z)):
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
visitor.wand.button(1).on_press(lambda: match.seat(not paddle.visible))


@world.on_start
async def begin() -> None:
    match.seat(paddle.visible)
    await ball.movement()  # physics takes a while to load
    world.every(0.2)(match.tend)


@visitor.wand.trigger.on_press
async def start_a_rally() -> None:
    if paddle.visible and not match.rally:
        await match.serve()


world.run()
