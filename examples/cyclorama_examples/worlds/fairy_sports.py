"""Fairy Sports, after the experiment of 2003: two whole bodies bat a soft torus to and fro.

    cyclorama up fairy-sports                             two simulated players
    cyclorama up fairy-sports --set left=main             a participant, with head and wand, plays at the left
    cyclorama up fairy-sports --set left=suit.skeleton0   a live performer does
    cyclorama up fairy-sports --set right=take.bvh        a BVH or an HTR file plays at the right
    cyclorama up fairy-sports --site stage                with side and rear cameras, for want of stereo

Push the wand's stick to walk on to the court, and join in with your body or your wand.
The button drops a new ball, as does `curl -X POST localhost:8000/api/cues/new-ball`.
"""

from cyclorama import Refusal, World
from cyclorama_examples.worlds.fairy_sports_parts import glade, views
from cyclorama_examples.worlds.fairy_sports_parts.flight import GRAVITY, RUBBER, SIZE
from cyclorama_examples.worlds.fairy_sports_parts.player import HOME, Player
from cyclorama_examples.worlds.fairy_sports_parts.referee import Referee
from cyclorama_examples.worlds.hummingbird_parts.forms import fairy

ENDS = {"left": -1, "right": 1}
TINTS = {"left": "#ffffff", "right": "#ffd9a0"}
FAIRY = fairy()

world = World("fairy-sports")
world.set_nature(gravity=(0, -GRAVITY, 0))
glade.add_glade(world)
court = glade.add_court(world)

torus = world.add("torus", parent=court, shape="torus", size=SIZE, position=(0, 3, 0), soft=RUBBER)
torus.set(color="#ffb02e", glow="#6a3200", roughness=0.35)
torus.add_sound(synth="wood", settings={"frequency": 150, "decay": 0.5}, tone=0.2, volume=2, on="hit")

visitor = world.participant()
places = {visitor: ((0.0, 0.0, -glade.CENTRE[2]), 0)}
"""Where each person's room is on the court, and at which end, if any."""
for name, end in ENDS.items():
    who, spot = world.option(name, ""), (end * HOME, 0.0, 0.0)
    is_file = who.lower().endswith((".bvh", ".htr"))
    if who and "." not in who:
        if places.get(person := world.participant(who), (spot, 0))[1]:
            raise Refusal(f"{who} cannot play at both ends")
        places[person] = (spot, end)
        continue
    body = world.add_body(
        name, FAIRY, parent=court, position=spot, rotation={"yaw": 90 * end}, color=TINTS[name]
    )
    if is_file:
        body.perform(world.file_option(name) or who)
    elif who:
        body.follow(who)
    else:
        Player(world, body, torus, end)

for person, (spot, end) in places.items():
    person.place(spot, {"yaw": 90 * end}, on=court)
    person.walk()
    person.embody(FAIRY if end else None)
    bat = world.add(
        f"{person.name}.bat",
        parent=person.wand,
        shape="box",
        size=(0.025, 0.025, 0.6),
        position=(0, 0, -0.3),
        rigid="fixed",
        glow="#ffd76a",
    )

spot, end = places[visitor]
seat = world.add(
    "seat", position=[a + b for a, b in zip(spot, glade.CENTRE, strict=True)], rotation={"yaw": 90 * end}
)
views.add_views(world, court, seat, end or -1)
board = world.widgets.text("score", "", 1.0, 0.16, parent=seat, position=(-0.3, 0.3, -3), color="#1b1f4a")
button = world.widgets.button("new-ball", "New ball", parent=seat, position=(0.6, 0.3, -3), scale=1.6)
referee = Referee(world, torus, board)

button.on_click(lambda: world.cue("new-ball"))
world.on_cue("new-ball")(referee.drop)
world.on_start(referee.drop)
world.on_start(lambda: views.aim_cameras(world, court, end or -1))
world.run()
