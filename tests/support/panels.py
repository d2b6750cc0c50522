"""A world with one control of each kind."""

SITE = """
name = "lab"
frame_rate = 20
[participants.main]
"""
WORLD = """
from cyclorama import World

world = World()
lamp = world.add("lamp", light="point", lamps=2, value=1.5)
weather = world.add_dataset("weather", wind=0.5)
panel = world.add_panel("Lamp & <b>bell</b>")
panel.add_value("Height", lamp.source("value"), unit="m")
panel.add_slider("Brightness", 0, 5, step=0.5, of=lamp.source("lamps"))
panel.add_switch("Lamp on?", of=lamp.source("visible"))
mood = panel.add_choice("Mood", ["calm", "<i>wild</i>"])
panel.add_slider("Wind", of=weather["wind"])
rings, said = panel.add_value("Rings"), panel.add_value("Said")
panel.add_button("Ring").on_click(lambda: rings.set(value=rings.value + 1))
mood.on_set(lambda option: said.set(text=f"now {option}"))
world.run()
"""
