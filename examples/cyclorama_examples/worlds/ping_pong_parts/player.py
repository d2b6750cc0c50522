"""The virtual player. It thinks as if it stood at the near end, and plans each stroke whole."""

import math
from itertools import islice

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from cyclorama import Ball, Entity, Person, World
from cyclorama_examples.worlds.kit import Array
from cyclorama_examples.worlds.ping_pong_parts import hall, shots

FASTEST_PADDLE, FASTEST_STEP = 7.0, 2.6
"""Metres a second."""
REACTION = 0.08
"""Seconds from seeing the ball until a new plan begins. The plan must reach the lab within them."""
ARM = 0.65
"""From the shoulder to the fist."""
_UPRIGHT, _STOOPED = 0.15, 0.45
_SHOULDERS = {_UPRIGHT: np.array([0.18, 1.34, -0.04]), _STOOPED: np.array([0.18, 1.18, -0.06])}
"""Where the shoulder is, at each depth of crouch."""
HOME, _NEAREST = np.array([-0.2, 0.0, 2.05]), hall.LENGTH / 2 + 0.15
_READY = np.array([0.14, 1.05, -0.45, 90, 0, -45])
"""A paddle's pose is its position, and its yaw, pitch and roll. This one is from the feet."""
_FOREHAND, _BACKHAND = np.array([0.62, 0, -0.28]), np.array([0.0, 0, -0.45])
"""Where it likes the ball to be, from its feet."""
_STEADY, _KEY_S = 0.035, 0.025
"""The paddle's velocity is even for so long before and after the blow; and seconds between keys."""
_SHORTEST = REACTION + 0.15
"""Seconds that a stroke needs."""
_TOSS, _FREE_HAND = np.array([0.0, 3.4, 0.0]), np.array([-0.27, 1.05, -0.3])
_TWIST = 35
"""Degrees that it turns for each metre that the paddle is out to the side."""
_PALM_UP = {"yaw": -30, "roll": 50}


class Player:
    def __init__(self, world: World, end: int, look: Person, ball: Entity, seed: int) -> None:
        name = ("near", "far")[end]
        self._world, self._ball, self._chance = world, ball, np.random.default_rng([seed, end])
        self._turn = np.array([-1, 1, -1] if end else [1, 1, 1])
        self.place = world.add(name, rotation={"yaw": 180 * end})
        self.body = world.add_body(f"{name}.body", look, parent=self.place, position=HOME, solid=False)
        self.paddle = hall.add_paddle(world, f"{name}.paddle", self.place)
        self.paddle.set(position=HOME + _READY[:3], rotation=_angles(_READY))
        self._free_hand = world.add(f"{name}.hand", parent=self.body, position=_FREE_HAND, rotation=_PALM_UP)
        self.body.crouch = _UPRIGHT
        self.body.reach(self._free_hand, "left")
        self.body.reach(f"{name}.paddle.grip")
        self.body.grasp(0.7)
        self.body.look_at(ball)
        self._poses = np.array([[0, *(HOME + _READY[:3]), *_READY[3:], *HOME]])
        """The plan: rows of a world time, the paddle's pose and the feet's place."""
        self._due, self._meeting = 0.0, np.zeros(3)

    def _turned(self, ball: Ball) -> Ball:
        return Ball(ball.time, *(self._turn * vector for vector in ball[1:]))

    def step_up(self, seconds: float) -> Array:
        """Get ready to toss the ball in so many seconds. Returns where it is to be held."""
        hand = np.array([self._chance.uniform(-0.5, 0.3), hall.HEIGHT + 0.28, hall.LENGTH / 2 + 0.1])
        self._strike_toss(Ball(self._world.time + seconds, hand, _TOSS, np.zeros(3)), early=0.65)
        under = np.add(_BACKHAND, (-0.02, hand[1] - 0.05, 0))
        lifts = {0.4: under, seconds: under, seconds + 0.12: under + 0.08 * _TOSS, seconds + 0.45: _FREE_HAND}
        self._free_hand.attach(
            "keyframes", keys=[{"time": time, "position": at} for time, at in lifts.items()]
        )
        return np.asarray(self._turn * hand)

    async def serve(self, place: Array) -> None:
        """Toss the ball, see where it really is, and strike it."""
        with self._world.batch():
            self._ball.position = place
            self._ball.launch(_TOSS, (0, 0, 0))
        await self._world.sleep(0.05)
        self._strike_toss(self._turned(Ball.of(await self._ball.movement())))

    def _strike_toss(self, toss: Ball, early: float = _STEADY) -> None:
        ball = shots.FLIGHT.path(toss, 1.0, down_to=shots.SERVED_FROM)[-1]
        if ball.time > self._world.time + _SHORTEST:
            self._play(ball, shots.choose_serve(ball, self._chance), _BACKHAND, early)

    def receive(self, seen: Ball, bounces: int, nerves: float) -> None:
        """The ball is to bounce so many more times. `nerves` is the degrees by which the blade may be off."""
        seen, now = self._turned(seen), self._world.time
        course = list(islice(shots.arcs(seen), bounces + 1))
        if len(course) <= bounces or (bounces and course[-1][0].position[2] < 0):
            return  # it is going out
        if self._is_as_expected(course[-1]) or now < self._due < now + _SHORTEST:
            return
        feet = self._planned(now)[6:]
        options = [
            (_awkwardness(ball, stance, hand, np.linalg.norm(stance - feet) / (ball.time - now)), ball, hand)
            for ball in course[-1][1::2]
            if ball.time > now + _SHORTEST
            for hand in (_FOREHAND, _BACKHAND)
            for stance in [_stance(ball, hand)]
        ]
        if options:
            _, ball, hand = min(options, key=lambda option: option[0])
            shot = shots.choose_return(ball, self._chance)
            shot = shot._replace(normal=shot.normal + self._chance.normal(0, math.radians(nerves), 3))
            self._play(ball, shot, hand)

    def _is_as_expected(self, arc: list[Ball]) -> bool:
        times, places = [ball.time for ball in arc], np.array([ball.position for ball in arc])
        place = [np.interp(self._due, times, axis) for axis in places.T]
        return self._due > times[0] and math.dist(place, self._meeting) < 0.015

    def _planned(self, time: float) -> Array:
        return np.array([np.interp(time, self._poses[:, 0], column) for column in self._poses.T[1:]])

    def _play(self, ball: Ball, shot: shots.Shot, hand: Array, early: float = _STEADY) -> None:
        """Step, draw back, swing through the ball, and recover. The feet are in place so `early`."""
        start, due, stance = self._world.time + REACTION, ball.time, _stance(ball, hand)
        self._due, self._meeting, first = due, ball.position, self._planned(start)
        x, y, z = normal = shot.normal / np.linalg.norm(shot.normal)
        yaw, pitch = math.degrees(math.atan2(-x, -z)), math.degrees(math.asin(y))
        angles = (yaw, pitch, -75) if hand is _FOREHAND else (yaw + 180, -pitch, -60)
        blow = np.r_[ball.position - normal * (hall.DIAMETER + hall.THICKNESS) / 2, angles]
        swing, still = np.r_[shot.swing, 0, 0, 0], np.zeros(6)
        draw = min(0.2, 0.4 * (due - start))
        back = blow - swing * 0.6 * draw - np.r_[0.06 * normal, 0, 0, 0]
        through = blow + swing * 0.13 + np.r_[0.08 * normal, 0, 0, 10]
        knots = [
            (start, first[:6], still),
            (due - draw, back, still),
            (due - _STEADY, blow - _STEADY * swing, swing),
            (due + _STEADY, blow + _STEADY * swing, swing),
            (due + 0.22, through, still),
            (due + 0.85, _READY + np.r_[HOME, 0, 0, 0], still),
        ]
        times = np.arange(start, due + 0.85 + _KEY_S, _KEY_S)
        paddle = CubicHermiteSpline(*zip(*knots, strict=True))(np.minimum(times, due + 0.85))
        steps = [start, due - early, due + 0.15, due + 0.85], [first[6:], stance, stance, HOME]
        feet = CubicHermiteSpline(*steps, np.zeros((4, 3)))(np.minimum(times, due + 0.85))
        crouch = _STOOPED if _stretch(ball, stance, hand, _UPRIGHT) else _UPRIGHT
        _keep_human(paddle, feet, _SHOULDERS[crouch])
        self._poses = np.column_stack([times, paddle, feet])
        swings = [
            {"time": time, "position": pose[:3], "rotation": _angles(pose)}
            for time, pose in zip(times - start, paddle, strict=True)
        ]
        twists = _TWIST * (_READY[0] - paddle[:, 0] + feet[:, 0])
        strides = [
            {"time": time, "position": at, "rotation": {"yaw": twist}}
            for time, at, twist in zip(times - start, feet, twists, strict=True)
        ]
        with self._world.batch():
            self.body.crouch = crouch
            self.paddle.attach("keyframes", keys=swings, start=start)
            self.body.attach("keyframes", keys=strides, start=start)


def _angles(pose: Array) -> dict[str, float]:
    return dict(zip(("yaw", "pitch", "roll"), pose[3:].tolist(), strict=True))


def _stance(ball: Ball, hand: Array) -> Array:
    x, _, z = ball.position - hand
    return np.array([x, 0, max(z, _NEAREST)])


def _stretch(ball: Ball, stance: Array, hand: Array, crouch: float) -> float:
    """How far it is beyond an easy reach. On the forehand, the paddle adds to the arm."""
    easy = ARM - 0.04 + 0.15 * hand[0]
    return max(0.0, math.dist(ball.position, stance + _SHOULDERS[crouch]) - float(easy))


def _awkwardness(ball: Ball, stance: Array, hand: Array, haste: float) -> float:
    """It likes the ball at its waist, just past the top of the bounce, and no hurry to get there."""
    stretch = _stretch(ball, stance, hand, _STOOPED) + 0.1 * _stretch(ball, stance, hand, _UPRIGHT)
    low = hall.HEIGHT + 0.13 - ball.position[1]
    strain = 20 * stretch + 20 * max(low, 0) + 5 * max(1.5 * haste - FASTEST_STEP, 0)
    return float(strain + abs(ball.position[1] - 1.02) + 0.1 * abs(ball.velocity[1] + 0.5) + 0.2 * haste)


def _within(offset: Array, limit: float) -> Array:
    return offset * min(1.0, limit / max(math.hypot(*offset), 1e-9))


def _keep_human(poses: Array, feet: Array, shoulder: Array) -> None:
    """Hold a plan to its legs' and its arm's speed and reach. A ball that needs more is missed."""
    paddle = poses[:, :3]
    from_fist = Rotation.from_euler("YXZ", poses[:, 3:], degrees=True).apply((0, hall.TO_FIST, 0))
    for key in range(1, len(feet)):
        feet[key] = feet[key - 1] + _within(feet[key] - feet[key - 1], FASTEST_STEP * _KEY_S)
        if hall.is_over_table(paddle[key, 0], paddle[key, 2], hall.BLADE / 2):
            paddle[key, 1] = max(paddle[key, 1], hall.HEIGHT + hall.BLADE / 2)
        centre = feet[key] + shoulder + from_fist[key]
        wanted = centre + _within(paddle[key] - centre, ARM)
        paddle[key] = paddle[key - 1] + _within(wanted - paddle[key - 1], FASTEST_PADDLE * _KEY_S)
