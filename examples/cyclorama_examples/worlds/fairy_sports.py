"""Fairy Sports, after the experiment of 2003: two whole bodies bat a soft torus to and fro.

    cyclorama up fairy-sports                            two simulated players
    cyclorama up fairy-sports --set left=main            a participant with head and wand plays at the left
    cyclorama up fairy-sports --set left=suit.skeleton0  a live performer does
    cyclorama up fairy-sports --set right=take.bvh       a BVH or an HTR file plays at the right
    cyclorama up fairy-sports --site stage               with cameras at the side and the rear

Push the wand's stick to walk on to the court, and join in with your body or your wand.
The button drops a new ball, as does `curl -X POST localhost:8000/api/cues/new-ball`.
"""

from cyclorama import Refusal, World
from cyclorama_examples.worlds.fairy_sports_parts import glade, views
from cyclorama_examples.worlds.fairy_sports_parts.flight import GRAVITY, RUBBER, SIZE
from cyclorama_examples.worlds.fairy_sports_parts.player import HOME, Player
from cyclorama_examples.worlds.fairy_sports_parts.referee import Referee
from cyclorama_examples.worlds.hummingbird_parts.forms import fairy

FAIRY = fairy()

world = World("fairy-sports")
world.set_nature(gravity=(0, -GRAVITY, 0))
court = glade.add_glade(world)
torus = world.add("torus", parent=court, shape="torus", size=SIZE, position=(0, 3, 0), soft=RUBBER)
torus.set(color="#ffc83a", glow="#8a4a00", roughness=0.35)
torus.add_sound(synth="wood", settings={"frequency": 150, "decay": 0.5}, tone=0.2, on="hit")

visitor = world.participant()
ends = {visitor: 0}
"""Along the court's X axis. At 0, a person starts beside the court."""
for name, end, tint in (("left", -1, "white"), ("right", 1, "#ffd9a0")):
    who = world.option(name, "")
    if who and "." not in who:
        if ends.get(person := world.participant(who)):
            raise Refusal(f"{who} cannot play at both ends")
        ends[person] = end
        continue
    body = world.add_body(name, FAIRY, parent=court, color=tint, **glade.spot(end * HOME))
    if who.lower().endswith((".bvh", ".htr")):
        body.perform(world.file_option(name) or who)
    elif who:
        body.follow(who)
    else:
        Player(world, body, torus, end)

for person, end in ends.items():
    person.place(**glade.spot(end * HOME), on=court)
    person.walk()
    person.embody(FAIRY if end else None)
    glade.add_bat(world, person)

# The views show all that is under the court, so what only the visitor needs stands beside it.
seat, rear = world.add("seat", parent=court.parent, **glade.spot(ends[visitor] * HOME)), ends[visitor] or -1
views.add_views(world, court, seat, rear)
board = world.widgets.text("score", "", 3.2, 0.4, parent=seat, position=(-5.1, 2.95, -8), color=views.PLATE)
button = world.widgets.button("new-ball", "New ball", parent=seat, position=(5.1, 2.95, -8), scale=4)
referee = Referee(world, torus, board)

button.on_click(lambda: world.cue("new-ball"))
world.on_cue("new-ball")(referee.drop)
world.on_start(referee.drop)
world.on_start(lambda: views.aim_cameras(world, court, rear))
world.run()
