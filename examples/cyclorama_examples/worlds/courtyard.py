"""A fairground gallery in mixed reality, after the MR framework's test bed. Its rules are a story.

    cyclorama up courtyard                       the desktop simulator, with a see-through view of the set
    cyclorama up courtyard --set seed=3          the targets come in another order
    cyclorama up courtyard --site courtyard-set  a real set, with a camera, a tracker and DMX

The trigger pops a cork at what the wand points at, and button 1 reloads.
"""

import random

from cyclorama import Agent, Exhibit, Person, World, story
from cyclorama_examples.worlds.courtyard_parts import filming, plan, scenery
from cyclorama_examples.worlds.courtyard_parts.plan import DOORWAYS, FRONT
from cyclorama_examples.worlds.courtyard_parts.scenery import SLATE, TARGET_HEIGHT

CORKS, BUZZERS = 6, 8
ODDS, WORTH = {"left": 3, "middle": 1, "right": 2}, {"left": 1, "middle": 5, "right": 2}
PAINT = {"left": "#d9483b", "middle": "#e8a820", "right": "#2f9e6b"}
INSIDE, OUTSIDE, ASIDE = FRONT - 0.6, FRONT + 0.65, 1.15

world = World("courtyard")
SEED = world.option("seed", 1)
wall_light, vest = world.fixture("lamp", "dimmer"), world.fixture("vest", "vest")
smoke = world.fixture("smoke", "smoke")
real_puff = world.add_cue_script("puff", [smoke.step(0, smoke=1), smoke.step(0.8, smoke=0)])


class Prop(Agent):
    """Each pull while it is empty starts one more of the vest's buzzers."""

    corks: int = CORKS
    buzzing: int = 0

    @story.on("trigger", of="wand")
    def fire(self) -> None:
        if self.corks > 0:
            self.corks -= 1
            pop.play()
            if hit := self.points_at():
                hit.send("struck")
        elif self.buzzing < BUZZERS:
            vest.set({f"buzzer{self.buzzing}": 1})
            self.buzzing += 1

    @story.on("button1", of="wand")
    @story.on("click", of="Courtyard.Reload")
    def reload(self) -> None:
        self.corks, self.buzzing = CORKS, 0
        clack.play()
        for buzzer in range(BUZZERS):
            vest.set({f"buzzer{buzzer}": 0})

    @story.on_change("corks")
    def _show_count(self) -> None:
        counter.text = str(self.corks)
        count_board.text = f"Corks {self.corks}" if self.corks else "Reload!"


class Target(Agent, seed=SEED):
    """It rolls into its doorway, and one time in three comes out, to stand behind a crate."""

    mode: str = "hidden"
    door: float = 0.0
    worth: int = 1

    def _roll(self, aside: float, z: float) -> None:
        self.tween(0.7, position=(self.door + aside, TARGET_HEIGHT, z))

    @story.transition("hidden", "doorway")
    def appear(self) -> None:
        self.visible = True
        self.tween(0.2, scale=1)
        self._roll(0, INSIDE)

    @story.transition("doorway", "outside", after=3, weight=1)
    def come_out(self) -> None:
        self._roll(0, OUTSIDE)

    @story.transition("outside", "returning", after=2.5)
    def go_in(self) -> None:
        self._roll(0, INSIDE)

    @story.transition("doorway", "leaving", after=3, weight=2)
    @story.transition("returning", "leaving", after=0.8)
    def go_aside(self) -> None:
        self._roll(ASIDE, INSIDE)

    @story.transition(("doorway", "outside", "returning", "leaving"), "down")
    def struck(self) -> None:
        self.tween(0.25, scale=0.01)
        keeper.send("award", self.worth)
        puff.send("burst", self.world_position)
        world.sound(f"{self.name}.bell").play()

    @story.transition(("leaving", "down"), "hidden", after=0.8)
    def hide(self) -> None:
        self.visible = False
        self.tween(0.01, position=(self.door + ASIDE, TARGET_HEIGHT, INSIDE))


class Indoors(Agent):
    """A target in the houses shows only where the camera sees blue."""

    @story.on("enter")
    def mask_on(self) -> None:
        if self.sender in TARGETS:
            self.sender.mask = True

    @story.on("exit")
    def mask_off(self) -> None:
        if self.sender in TARGETS:
            self.sender.mask = False


class Keeper(Agent, seed=SEED):
    is_open: bool = True
    score: int = 0

    @story.every(2)
    def call_a_target(self) -> None:
        if self.is_open:
            door = random.choices(list(ODDS.keys()), list(ODDS.values()))[0]
            world.agent(f"target.{door}").send("appear")

    def award(self, points: int) -> None:
        self.score += points

    @story.on("click", of="Courtyard.New game")
    def new_game(self) -> None:
        self.score = 0
        prop.send("reload")
        lamp.send("relight")

    @story.on_change("score")
    def _show_score(self) -> None:
        self.text = f"Score {self.score}"


class Lamp(Agent):
    """One edit changes the virtual lamp and the real one."""

    mode: str = "lit"

    @story.transition("lit", "out")
    def struck(self) -> None:
        glass.play()
        real_puff.start()
        puff.send("burst", self.world_position)

    @story.transition("out", "lit", after=8)
    @story.transition("out", "lit")
    def relight(self) -> None:
        pass

    def enter_lit(self) -> None:
        self.set(lamps=1, color="#fff6d8")
        wall_light.set(dimmer=1)

    def enter_out(self) -> None:
        self.set(lamps=0, color="#4b4741")
        wall_light.set(dimmer=0)


class Puff(Agent):
    def burst(self, place: list[float]) -> None:
        self.set(position=place, visible=True)
        self.tween(0.3, scale=1)
        self.after(0.4, self._thin)

    def _thin(self) -> None:
        self.tween(0.8, scale=0.01)


scenery.add_set(world)
rooms = scenery.add_rooms(world)
world.add_agent(world.add_region("houses", (0, 0, FRONT - 1.3), 2 * plan.HALF_WIDTH, 2.6), Indoors)

visitor = world.participant()
visitor.show_ray(6).set(position=(0, 0, -3.4), solid=False)
popgun = world.add_model("prop", scenery.popgun(), parent=visitor.wand, position=(0, 0, -0.2), solid=False)
prop = world.add_agent(popgun, Prop)
counter = world.widgets.text("prop.count", "", 0.05, 0.04, parent=prop, position=(0, 0.05, 0.06), color=SLATE)
pop = prop.add_sound(name="pop", synth="wood", settings={"frequency": 420, "decay": 0.08})
clack = prop.add_sound(name="clack", synth="wood", settings={"frequency": 1100, "decay": 0.12})

TARGETS = [f"target.{door}" for door in DOORWAYS]
for name, (door, x) in zip(TARGETS, DOORWAYS.items(), strict=True):
    target = world.add_model(name, scenery.target(PAINT[door]), position=(x + ASIDE, TARGET_HEIGHT, INSIDE))
    world.add_agent(target, Target, state={"door": x, "worth": WORTH[door]}, visible=False, glow="#302820")
    target.add_sound(name="bell", synth="wood", settings={"frequency": 700 + 150 * WORTH[door], "decay": 0.9})

lamp = world.add_agent("lamp", Lamp, shape="sphere", size=0.3, position=plan.LAMP, unlit=True)
lamp.set(light={"kind": "point", "color": plan.LAMP_COLOR, "intensity": 0.5}, occluder="stand-in")
glass = lamp.add_sound(scenery.tinkle(), sample_rate=scenery.SAMPLE_RATE, name="glass")
puff = world.add_agent("puff", Puff, scale=0.01, visible=False, solid=False)
scenery.add_cloud(world, puff)

board = world.widgets.text("keeper", "", 1.5, 0.42, position=(0, 3.15, FRONT + 0.02), color=SLATE)
keeper = world.add_agent(board, Keeper)
count_board = world.widgets.text("corks", "", 1.5, 0.36, position=(0, 2.7, FRONT + 0.02), color=SLATE)

guide = world.add_body("guide", Person(shirt="#b8433a"), position=(-1.35, 0, -4.3), rotation={"yaw": -160})
middle_door = world.add("doorway", position=(0, TARGET_HEIGHT, FRONT))
guide.guide(
    [
        Exhibit(middle_door, "Targets roll into the doorways. The gold one is worth five."),
        Exhibit(lamp, "That lamp is real. Hit it, and it goes out.", expression="surprise"),
        Exhibit(count_board, "You have six corks. If your vest buzzes, reload with button 1."),
    ],
    greeting="Welcome to the courtyard!",
    farewell="Have fun!",
    notice=5.5,
)

panel = world.add_panel("Courtyard")
panel.add_switch("Open", True, of=keeper.source("is_open"))
panel.add_value("Score", keeper.source("score"))
panel.add_slider("Corks", 0, CORKS, value=CORKS, step=1, of=prop.source("corks"))
panel.add_value("Lamp", lamp.source("mode"))
panel.add_switch("Rooms", True, of=rooms.source("visible"))
panel.add_button("Reload")
panel.add_button("New game")

filming.film(world, world.entity("observer.camera"), lamp)
world.run()
