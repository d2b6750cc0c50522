"""Run this with `python world.py`. Save it while it runs, and the world changes around you."""

from cyclorama import World

world = World("my world")
world.set_sky()
world.add("ground", shape="plane", size=200, color="#6fa552")
world.add("table", shape="box", size=(1.6, 0.8, 0.8), position=(0, 0.4, -2), color="#b98a55")

ball = world.add("ball", shape="sphere", size=0.25, position=(-0.4, 0.925, -2), color="tomato", grab=True)
ball.attach("fall")

gem = world.add("gem", shape="box", size=0.25, position=(0.4, 1.3, -2), color="skyblue")
gem.attach("rotation", axis=(1, 1, 0), speed=40)


@gem.on_press
async def flash() -> None:
    await gem.tween(0.2, color="gold", scale=1.5)
    await gem.tween(0.8, color="skyblue", scale=1)


visitor = world.participant()
visitor.walk()
visitor.show_ray()

world.run()
