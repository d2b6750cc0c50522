"""The Room, Devices and Flow pages, with a real tracker's datagrams."""

import re
import socket
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.browser import TABLET, visit
from tests.support.lab import NULL_DRIVER, free_port, running_lab, wait_for
from tests.support.sites import cave
from tests.support.sound import layout, ring_of
from tests.support.tracker import Controller, about, body, datagram, flystick

GLASSES, SPARE = (0.5, 1.7, 0.2), (-1.0, 1.2, -0.6)
HOSTILE = "<img src=x onerror=alert(1)>"
WORN = 'head = {sensor = "art.body0", offset = [0, -0.1, 0]}\nwand = "art.flystick0"'
SCRIPT = """from cyclorama import World
world = World("test")
bell = world.add("bell")

@world.participant().wand.trigger.on_press
def ring(press):
    bell.value += 1

world.run()
"""
BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


def everything(buttons=0):
    stick = flystick((0.3, 1, -0.4), buttons=buttons, stick=(0.5, 0))
    return datagram(body(0, GLASSES, about("y", 90)), body(1, SPARE), more=[stick])


@pytest.fixture(scope="module")
def tracker():
    with Controller(free_port(socket.SOCK_DGRAM)) as sender:
        yield sender


@pytest.fixture(scope="module")
def running(tmp_path_factory, tracker):
    site = cave(tracker.port, resolution=(32, 32), prediction="0.01", top="frame_rate = 10", main=WORN)
    site += f'[devices.desk]\ndriver = "scripted"\n[outputs.engines]\ndriver = "vrpn"\nport = {free_port()}\n'
    site += '[screens.aside]\nprojection = "camera"\nposition = [1, 2, 1]\nwindow = "front"\n'
    with running_lab(tmp_path_factory.mktemp("lab"), site + layout(ring_of(12)), SCRIPT, NULL_DRIVER) as lab:
        yield lab


@pytest.fixture
def lab(running, tracker):
    tracker.stream(everything())
    wait_for(lambda: running.get("/sensors").get("art.body1", {}).get("tracked"))
    return running


def wait_until_at(lab, entity, place):
    def position():
        return lab.http.get(f"/entities/{entity}").json().get("position")

    wait_for(lambda: position() == pytest.approx(place, abs=1e-3), what=position)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def accept(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def overlapping(boxes):
    def meet(a, b):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 1

    return [pair for pair in combinations(boxes, 2) if meet(*pair)]


def test_the_head_goes_on_a_spare_by_keyboard_outlasts_a_restart_and_is_put_back(page, lab):
    visit(page, lab, "flow")
    page.get_by_role("button", name="Change sensor of main.head").press("Enter")
    expect(page.get_by_role("radio", name="art.body0")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("radio", name="art.body1")).to_be_checked()
    page.keyboard.press("Enter")
    wait_until_at(lab, "main.head", (-1, 1.1, -0.6))
    expect(page.get_by_role("group", name="sensor art.body1")).to_contain_text("1.00, 1.20, \u22120.60")
    assert lab.get("/processors/main.head-prediction")["inputs"] == {"pose": "art.body1"}

    victims = {service: lab.child(f"serve {service}") for service in ("world", "participant")}

    def are_back():
        services = lab.status()["services"]
        return all(services[name].get("pid") not in (None, each.pid) for name, each in victims.items())

    for victim in victims.values():
        victim.kill()
    wait_for(are_back)
    lab.wait_until_healthy()
    assert lab.get("/worn")["main.head"] == {"sensor": "art.body1", "in_file": "art.body0"}
    wait_for(lambda: lab.get("/packet?source=main.head")["values"]["main.head"]["position"][0] < -0.99)

    expect(page.get_by_text("spare for art.body0")).to_be_visible()
    page.get_by_role("button", name="Put back main.head").press("Enter")
    wait_until_at(lab, "main.head", (0.5, 1.6, 0.2))


def test_the_script_hears_the_spare_wands_trigger(page, lab):
    def has_rung():
        lab.post("/devices/desk/set", buttons=[0])
        lab.post("/devices/desk/set", buttons=[])
        return lab.get("/entities/bell")["value"] > 0

    visit(page, lab, "flow")
    press(page, "Change sensor of main.wand")
    page.get_by_role("radio", name="desk.wand").check()
    accept(page, "Use it")
    wait_until_at(lab, "main.wand", (0.25, 1.2, -0.35))
    wait_for(has_rung)
    press(page, "Put back main.wand")
    wait_until_at(lab, "main.wand", (0.3, 1, -0.4))


def test_a_processor_and_a_binding_are_added_changed_and_removed(page, lab):
    visit(page, lab, "flow")
    dialog = page.get_by_role("dialog")
    press(page, "Add a processor")
    dialog.get_by_label("Name", exact=True).fill("doubled")
    dialog.get_by_label("Type").select_option("map")
    dialog.get_by_role("combobox", name="Value").fill("flystick")
    expect(dialog.locator("li")).to_have_text([re.compile(rf"^art\.flystick0\.{axis}") for axis in "xy"])
    dialog.locator("li").first.click()
    for label, number in {"From range 1": "0", "From range 2": "1", "To range 2": "2"}.items():
        dialog.get_by_label(label).fill(number)
    accept(page, "Add")

    press(page, "Add a binding")
    dialog.get_by_label("Entity").fill("bell")
    dialog.get_by_label("Attribute").select_option("drive")
    dialog.get_by_label("Source").fill("art.body0")
    dialog.get_by_label("Source").press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("is a pose, but a number is needed")
    dialog.get_by_label("Source").fill("doubled")
    dialog.get_by_label("Source").press("Enter")
    expect(page.get_by_role("group", name="target bell")).to_contain_text("1.000")

    press(page, "Change processor doubled")
    dialog.get_by_label("To range 2").fill("6")
    accept(page, "Save")
    wait_for(lambda: lab.get("/entities/bell")["drive"] == 3)
    assert not overlapping(page.locator(".node").evaluate_all(BOXES))

    press(page, "Remove processor doubled")
    dialog.get_by_role("button", name="Remove").click()
    expect(dialog.get_by_role("alert")).to_contain_text("would break binding bell/drive")
    page.keyboard.press("Escape")
    press(page, "Remove binding bell/drive")
    accept(page, "Unbind")
    press(page, "Remove processor doubled")
    accept(page, "Remove")
    assert "doubled" not in lab.get("/processors")


def test_a_datasets_text_stays_text_and_only_what_was_changed_is_sent(page, lab):
    lab.patch("/datasets/notes", words=HOSTILE, level=1.0)
    visit(page, lab, "flow")
    node = page.get_by_role("group", name="dataset notes")
    expect(node).to_contain_text(HOSTILE)
    node.get_by_role("button").click()
    page.get_by_role("dialog").get_by_label("level").fill("4")
    lab.patch("/datasets/notes", words="by the script")
    accept(page, "Save")
    assert lab.get("/datasets/notes") == {"words": "by the script", "level": 4}
    expect(page.locator("main img")).to_have_count(0)


def test_a_large_flow_is_drawn_in_part_and_searched(page, lab):
    lab.call("PATCH", "/entities?replace=true", {f"lamp{number}": {} for number in range(160)})
    for number in range(160):
        lab.put(f"/bindings/lamp{number}/unlit", source="art.body1.tracked")
    visit(page, lab, "flow")
    expect(page.get_by_text("not shown")).to_be_visible()
    assert not overlapping(page.locator(".node").evaluate_all(BOXES))
    page.get_by_label("Find in the flow").fill("lamp159")
    expect(page.locator(".node strong")).to_have_text(["art.body1", "lamp159"])
    lab.call("PATCH", "/entities", dict.fromkeys(f"lamp{number}" for number in range(160)))


def test_devices_show_their_pace_and_sensors_and_can_be_disabled(page, lab, tracker):
    visit(page, lab, "devices")
    art = page.get_by_role("region", name="art")
    expect(art.locator(".figures dd")).to_have_text([re.compile(r"^\d")] * 4)
    expect(art.locator('[data-key="body0"]')).to_contain_text(re.compile("0.500, 1.700, 0.200.*90°, 0°, 0°"))
    expect(art.locator(".axis").first).to_have_text("x0.50")
    outputs = page.get_by_role("region", name="Outputs")
    expect(outputs).to_contain_text(re.compile(r"engines.*vrpn.*publishing.*127\.0\.0\.1"))
    tracker.stream(everything(buttons=1))
    expect(art.get_by_role("img", name="trigger down")).to_be_visible()

    art.get_by_role("switch", name="Read body1").press("Space")
    expect(art.locator('[data-key="body1"]')).to_contain_text("disabled")
    wait_for(lambda: not lab.get("/sensors/art.body1")["tracked"])
    art.get_by_role("button", name="Disable").click()
    art.get_by_role("button", name="Enable").click()
    expect(art.get_by_role("switch", name="Read body1")).to_be_checked()
    wait_for(lambda: lab.get("/sensors/art.body1")["tracked"])


def test_a_device_is_added_commanded_changed_and_removed(page, lab):
    visit(page, lab, "devices")
    dialog, card = page.get_by_role("dialog"), page.get_by_role("region", name="guest")
    press(page, "Add a device")
    dialog.get_by_label("Driver").select_option("scripted")
    dialog.get_by_label("Name").fill("<b>guest")
    dialog.locator("summary").first.click()
    dialog.get_by_role("button", name="Add").click()
    expect(dialog.get_by_role("alert")).to_contain_text("'<b>guest' is not allowed as a name")
    dialog.get_by_label("Name").fill("guest")
    accept(page, "Add")

    card.get_by_role("button", name="Commands").click()
    dialog.get_by_label("Command", exact=True).select_option("set")
    dialog.get_by_label("Buttons").fill("0, 2")
    accept(page, "Run")
    expect(card.get_by_role("img", name="button2 down")).to_be_visible()

    press(page, "Change guest")
    dialog.get_by_text("Placement, buttons").click()
    dialog.get_by_label("Buttons").fill("fire, menu")
    accept(page, "Save")
    assert lab.get("/devices/guest") == {"driver": "scripted", "buttons": ["fire", "menu"]}
    press(page, "Remove guest")
    accept(page, "Remove")
    expect(card).to_have_count(0)


def test_the_plan_is_to_scale_and_shows_what_is_lost(page, lab, tracker):
    page.set_viewport_size(TABLET)
    visit(page, lab, "room")
    above = page.get_by_role("img", name="The room from above")
    tracker.stream(datagram(body(0, GLASSES, about("y", 90))))
    expect(above.locator("text", has_text="art.body1 (lost)")).to_be_visible()
    expect(above.locator("text", has_text="main.wand (lost)")).to_be_visible()
    expect(above.locator('.screen[data-name="aside"]')).to_be_attached()

    drawn = '[data-name="front"] path, [data-name="main.head"] > *, .bar'
    bar, wall, arrow, head = above.locator(drawn).evaluate_all(
        "all => all.map(each => each.getBBox()).map(({x, y, width, height}) => [x, y, width, height])"
    )
    metre = bar[2] / float(above.locator(".scale").text_content().removesuffix(" m"))
    assert wall[2] / metre == pytest.approx(3, abs=0.02)
    place = [(head[axis] + head[2] / 2 - wall[axis]) / metre - 1.5 for axis in (0, 1)]
    assert place == pytest.approx([0.5, 0.2], abs=0.02)
    assert arrow[0] < head[0] and arrow[2] > 2 * arrow[3], "it looks to the left"
    for view in page.locator(".plan").all():
        assert len(labels := view.locator("text").evaluate_all(BOXES)) > 10
        assert not overlapping(labels)
