"""A rifle with a count and a reload, a vest that buzzes when it is empty, and things to shoot at."""

from cyclorama import Agent, World, story

world = World("range")
MAGAZINE, BUZZERS = 3, 8
vest, lamp = world.fixture("vest", "vest"), world.fixture("lamp", "dimmer")


class Rifle(Agent):
    ammo: int = MAGAZINE
    buzzer: int = 0

    @story.on("trigger", of="wand")
    def fire(self):
        if self.ammo > 0:
            self.ammo -= 1
            shot.play()
            if hit := self.points_at():
                hit.send("shot", by=self.sender)
        elif self.buzzer < BUZZERS:
            vest.set({f"buzzer{self.buzzer}": 1})
            self.buzzer += 1

    @story.on("button1", of="wand")
    def reload(self):
        self.ammo, self.buzzer = MAGAZINE, 0
        for buzzer in range(BUZZERS):
            vest.set({str(buzzer): 0})


class Bulb(Agent):
    mode: str = "lit"
    shooter = None

    @story.transition("lit", "out")
    def shot(self, by):
        self.shooter = by

    @story.transition("out", "lit", after=5)
    def mend(self):
        pass

    def enter_lit(self):
        self.color = "yellow"
        lamp.set(dimmer=1)

    def enter_out(self):
        self.color = "black"
        lamp.set(dimmer=0)


rifle = world.add_agent("rifle", Rifle, parent=world.participant().wand, shape="box", size=0.1)
shot = rifle.add_sound(synth="wood")
bulb = world.add_agent("bulb", Bulb, shape="sphere", size=0.4, position=(1, 2, -3))
panel = world.add_panel("Range")
panel.add_slider("Ammo", 0, 30, step=1, of=rifle.source("ammo"))
world.run()
