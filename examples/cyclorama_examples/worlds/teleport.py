"""A meeting room that goes on beyond the wall, after GMD's TELEPORT.

    cyclorama up teleport                                     with generated video
    cyclorama up teleport --site lab.toml --set speaker=far   that video of the site's shows the speaker
    cyclorama up teleport --site lab.toml --set face=webcam   and that one gives the avatar its face

A screen that is shared as `laptop`, from the console's Video page, takes the place of the slides.
"""

from PIL import Image

from cyclorama import Attributes, Person, World
from cyclorama_examples.worlds.teleport_parts import footage, room
from cyclorama_examples.worlds.teleport_parts.slides import slides

KEYS = {"Chroma": "green", "Difference": "difference", "Off": None}

world = World("teleport")
room.add_room(world)
world.participant().show_ray().solid = False

speakers_video: Attributes
if camera := world.option("speaker", ""):
    speakers_video, aspect = {"video": camera}, world.option("aspect", 16 / 9)
else:
    empty = Image.fromarray(footage.green_screen())
    speakers_video = {"video_file": footage.speaker(), "background": empty}
    aspect = footage.WIDTH / footage.HEIGHT
speaker = world.add_remote_person(
    "speaker",
    height=world.option("height", 1.75),
    crown=world.option("crown", footage.CROWN),
    soles=world.option("soles", footage.SOLES),
    aspect=aspect,
    **speakers_video,
)
speaker.position = (-1.65, 0, -3.55)
shadow = world.add("speaker.shadow", parent=speaker, shape="cylinder", size=(0.6, 0.004, 0.36), color="black")
shadow.opacity = 0.25

caller = world.add_body("caller", Person(skin="#b9825c", hair="#1f1814", shirt="#3d5f8f"), live_face=True)
caller.set(position=(1.85, 0, -3.5), rotation={"yaw": 150}, crop=footage.FACE)
if webcam := world.option("face", ""):
    caller.video = webcam
else:
    caller.video_file = footage.caller()
caller.look_at(world.participant().head)

wall = world.add("slides", shape="panel", size=room.SLIDES_SIZE, position=room.SLIDES_AT, unlit=True)
wall.attach("slide-show", images=slides())
shared = world.add("shared", parent=wall, shape="panel", size=room.SLIDES_SIZE, position=(0, 0, 0.005))
shared.set(video={"source": "laptop", "placeholder": False, "fit": "stretch"}, cutout=True)
shared.set(unlit=True, solid=False, casts_shadow=False)

panel = world.add_panel("Teleport")
keying = panel.add_choice("Keying", list(KEYS))
panel.add_button("Capture the empty room").on_click(speaker.capture_background)
panel.add_button("Previous slide").on_click(lambda: wall.send("previous"))
panel.add_button("Next slide").on_click(lambda: wall.send("next"))


@keying.on_set
def choose_key(name: str) -> None:
    speaker.key = KEYS[name]


world.run()
