import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.lab import free_port, running_lab, wait_for
from tests.support.plugin import with_plugin
from tests.support.sites import cave
from tests.support.tracker import Controller, about, body, datagram, flystick

JSON = {"Content-Type": "application/json"}


class Tracker(Controller):
    def __init__(self, name, worn):
        super().__init__(free_port(socket.SOCK_DGRAM))
        self.name, self.worn = name, worn


@pytest.fixture(scope="module")
def trackers():
    with Tracker("art", "head") as near, Tracker("far", "wand") as far:
        yield {"participant": near, "tracker": far}


@pytest.fixture(params=["participant", "tracker"])
def controller(request, trackers):
    """Everything holds wherever the device is read."""
    yield trackers[request.param]
    trackers[request.param].stream(None)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, trackers):
    folder, person = tmp_path_factory.mktemp("rest"), 'head = "art.body0"\nwand = "far.body0"'
    site = cave(trackers["participant"].port, resolution=(32, 32), top="frame_rate = 20", main=person)
    site += '[devices.desk]\ndriver = "dial"\n[devices.far]\ndriver = "dtrack"\nruns_in = "tracker"\n'
    site += f'interface = "127.0.0.1"\nport = {trackers["tracker"].port}\n'
    with running_lab(folder, site, environment=with_plugin(folder)) as running:
        running.put("/entities/table", shape="box", position=[0, 1, 0], rotation={"yaw": 90})
        running.put("/entities/cup", parent="table", position=[0, 0, -1])
        yield running


def sensor(lab, name, **expected):
    def matches():
        reading = lab.http.get(f"/sensors/{name}").json()
        return all(reading.get(key) == pytest.approx(value) for key, value in expected.items()) and reading

    return wait_for(matches)


def test_a_silent_tracker_is_named_with_its_port(lab, controller):
    wait_for(
        lambda: f"device {controller.name}: no data from UDP port {controller.port}" in lab.status()["faults"]
    )
    wait_for(lambda: lab.is_healthy() and not lab.get(f"/sensors/{controller.name}.body0")["tracked"])


def test_sensors_are_in_site_coordinates(lab, controller):
    wand = flystick((0.2, 1, -0.5), buttons=3, stick=(0.5, -1))
    controller.stream(datagram(body(0, (0.1, 1.7, -0.3), about("y", 90)), more=[wand]))
    head = sensor(lab, f"{controller.name}.body0", position=[0.1, 1.7, -0.3], tracked=True)
    assert head["rotation"] == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5])
    wait_for(lambda: 0 <= lab.get(f"/sensors/{controller.name}.body0")["age"] < 0.5)
    wand = lab.get("/sensors")[f"{controller.name}.flystick0"]
    assert (wand["buttons"]["trigger"], wand["buttons"]["button2"], wand["axes"]) == (True, False, [0.5, -1])
    worn = f"/entities/main.{controller.worn}"
    wait_for(lambda: lab.get(worn)["world_position"] == pytest.approx([0.1, 1.7, -0.3]))


def test_garbage_is_counted_and_a_lost_body_holds(lab, controller):
    controller.stream(datagram(body(0, (0, 1.5, 0))))
    sensor(lab, f"{controller.name}.body0", position=[0, 1.5, 0], tracked=True)
    before = lab.status()["devices"][controller.name]["garbled"]
    for garbage in (b"\xff" * 60000, b"", b"6d 1 [0 1][9 9"):
        controller.send(garbage)
    wait_for(lambda: lab.status()["devices"][controller.name]["garbled"] == before + 3)
    controller.stream(datagram())
    sensor(lab, f"{controller.name}.body0", position=[0, 1.5, 0], tracked=False)


def test_entities_come_back_as_they_were_given(lab):
    cup = lab.get("/entities/cup")
    assert (cup["parent"], cup["position"], cup["color"]) == ("table", [0, 0, -1], "white")
    assert cup["world_position"] == pytest.approx([-1, 1, 0], abs=1e-6)
    assert lab.put("/entities/cup", **cup) == cup
    assert lab.put("/entities/mañana 2", size=[1, 2, 3], color="Gold")["color"] == "Gold"
    assert lab.patch("/entities/mañana 2", color=None)["size"] == [1, 2, 3]
    lab.call("DELETE", "/entities/mañana 2")
    assert "mañana 2" not in lab.get("/entities")


@pytest.mark.parametrize(
    ("request_line", "content", "code", "message"),
    [
        ("PATCH /entities/table", '{"color": "red", "parent": "cup"}', 422, "cycle: table → cup → table"),
        ("PATCH /entities/cup", '{"position": [0, NaN, 0]}', 422, "position: numbers must be finite"),
        ("PUT /entities/new", '{"size": 1e999}', 422, "size: numbers must be finite"),
        ("PUT /entities/new", '{"position": [0, true, "1"]}', 422, "position: expected a number"),
        ("PUT /entities/new", '{"size": 1' + "0" * 400 + "}", 422, "size: numbers must be finite"),
        ("PUT /entities/new", '{"colour": "red"}', 422, "did you mean 'color'?"),
        ("PUT /entities/new", '{"color": "\\ud800"}', 422, "color: "),
        ("PUT /entities/new", '{"shape": "cube"}', 422, "shape: input should be 'box'"),
        ("PUT /entities/new", '{"model": "/etc/passwd"}', 422, "no asset has the id"),
        ("PUT /entities/new", '{"shape": ', 422, "the body is not JSON"),
        ("PUT /entities/new", "[]", 422, "body: "),
        ("PUT /entities/new", "[" * 100_000, 400, "error parsing the body"),
        ("PUT /entities/new", " " * 1_100_000, 413, "limit of 1 MB"),
        ("PUT /entities/%3Cb%3E", "{}", 422, "is not a name"),
        ("GET /entities/cupp", "", 404, "did you mean 'cup'?"),
        ("PATCH /entities/main.head", '{"position": [0, 0, 0]}', 409, "written by art.body0"),
        (
            "PUT /bindings/cup/pose",
            '{"source": "vicon.body0"}',
            422,
            "no sensor, processor, dataset or entity",
        ),
        ("PUT /bindings/cup/pose", '{"source": "art.body99"}', 422, "art.body99 is unknown"),
        ("PUT /bindings/mug/pose", '{"source": "art.body0"}', 404, "no entity 'mug'"),
        ("PUT /bindings/cup/poze", '{"source": "art.body0"}', 422, "no attribute 'poze'"),
        ("PUT /processors/p", '{"type": "kalman"}', 422, "not among the processors"),
        ("PATCH /datasets/d", '{"v": [0, NaN, 0]}', 422, "v: numbers must be finite"),
        ("GET /sensors/art.body99", "", 404, "no device has reported"),
        ("GET /packet?source=nothing", "", 422, "no sensor, processor"),
        ("GET /screens/top/image.png", "", 404, "no screen 'top'"),
        ("GET /screens/front/image.png?eye=third", "", 422, "eye: input should be 'left'"),
        ("POST /screens/front/shutdown", "{}", 404, "no command 'shutdown'"),
        ("POST /devices/desk/turn", '{"to": "far"}', 422, "to: input should be a valid number"),
        ("POST /assets", "v 1 2", 422, "line 1: expected three numbers"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_says_why_and_changes_nothing(lab, request_line, content, code, message):
    def state():
        return (
            lab.get("/entities/table"),
            list(lab.get("/entities")),
            lab.get("/bindings"),
            lab.get("/datasets"),
        )

    before = state()
    response = lab.http.request(*request_line.split(), content=content, headers=JSON)
    assert (response.status_code, message in response.json()["detail"]) == (code, True), response.text
    assert state() == before


def test_a_body_that_is_not_marked_as_json_gets_the_hint(lab):
    response = lab.http.put("/entities/new", data={"{}": ""})
    assert response.status_code == 415 and "Content-Type: application/json" in response.text


def test_a_binding_is_the_only_writer_until_it_is_removed(lab, controller):
    controller.stream(datagram(body(2, (1, 2, 3))))
    sensor(lab, f"{controller.name}.body2", tracked=True)
    lab.put("/entities/prop", position=[0, 0, 0])
    lab.put(
        "/processors/ahead",
        type="prediction",
        inputs={"pose": f"{controller.name}.body2"},
        settings={"horizon": 0.02},
    )
    lab.put("/bindings/prop/pose", source="ahead")
    wait_for(lambda: lab.get("/entities/prop")["position"] == [1, 2, 3])
    assert lab.get("/processors/ahead")["output"]["position"] == pytest.approx([1, 2, 3])
    refused = lab.http.patch("/entities/prop", json={"rotation": [0, 0, 0, 1]})
    assert refused.status_code == 409 and "ahead" in refused.text
    assert lab.http.delete("/processors/ahead").status_code == 409
    assert lab.put("/entities/prop", color="red")["bindings"] == {"pose": "ahead"}
    lab.call("DELETE", "/bindings/prop/pose")
    lab.call("DELETE", "/processors/ahead")
    assert lab.patch("/entities/prop", rotation={"yaw": 10})["position"] == [1, 2, 3]


def test_a_labs_own_driver_processor_and_attribute_work_together(lab):
    lab.post("/devices/desk/turn", to=0.5)
    lab.put("/entities/horn")
    lab.put("/processors/inverse", type="reciprocal", inputs={"value": "desk.knob.x"})
    lab.put("/bindings/horn/loudness", source="inverse")
    wait_for(lambda: lab.get("/entities/horn")["loudness"] == 2)
    assert lab.post("/devices/desk/turn", to=0) == {"result": 0.5}
    wait_for(lambda: any("processor inverse: it failed: ZeroDivision" in f for f in lab.status()["faults"]))
    wait_for(lab.is_healthy)


def test_devices_can_be_disabled_and_calibrated(lab, controller):
    controller.stream(datagram(body(0, (1, 1, 1))))
    sensor(lab, f"{controller.name}.body0", position=[1, 1, 1], tracked=True)
    lab.post(f"/devices/{controller.name}/disable", sensor="body0")
    sensor(lab, f"{controller.name}.body0", tracked=False)
    lab.post(f"/devices/{controller.name}/enable")
    sensor(lab, f"{controller.name}.body0", tracked=True)
    result = lab.post(f"/devices/{controller.name}/calibrate", sensor="body0", position=[1, 1.5, 1])["result"]
    assert result["transform"]["position"] == pytest.approx([0, 0.5, 0])
    sensor(lab, f"{controller.name}.body0", position=[1, 1.5, 1])
    lab.post(f"/devices/{controller.name}/calibrate", sensor="body0", position=[1, 1, 1])


def test_the_lab_describes_itself(lab):
    description = lab.get("/description")
    assert set(description["devices"]["desk"]["commands"]) == {"calibrate", "disable", "enable", "turn"}
    assert description["devices"]["desk"]["commands"]["turn"]["arguments"]["required"] == ["to"]
    assert description["processors"]["movement"]["inputs"]["velocity"]["kind"] == "vector"
    assert {"loudness", "color", "position"} <= set(description["attributes"])
    assert (
        "calibrate" in description["screens"]["front"]["commands"] and "art.body0" in description["sensors"]
    )
    assert "/api/bindings/{entity}/{attribute}" in lab.http.get(f"{lab.url}/openapi.json").json()["paths"]


def test_many_clients_at_once_all_get_fresh_answers(lab):
    def write_and_read(number):
        lab.put(f"/entities/client{number}", position=[number, 0, 0])
        lab.image("front")
        return lab.get(f"/packet?source=client{number}.position")["values"][f"client{number}.position"][0]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(write_and_read, range(32))) == list(range(32))


@pytest.mark.parametrize("service", ["tracker", "participant"])
def test_a_restarted_service_opens_a_device_as_it_was_last_set(lab, trackers, service):
    def is_back():
        found = lab.status()["services"].get(service, {})
        return found.get("state") == "ready" and found["pid"] != process.pid

    in_file = trackers[service]
    path, seen = f"/devices/{in_file.name}", f"{in_file.name}.body7"
    with (
        Controller(free_port(socket.SOCK_DGRAM)) as sender,
        socket.socket(type=socket.SOCK_DGRAM) as squatter,
    ):
        sender.stream(datagram(body(7, (1, 1, 1))))
        lab.put(path, **lab.get(path) | {"port": sender.port})
        sensor(lab, seen, tracked=True)
        squatter.bind(("127.0.0.1", in_file.port))
        (process := lab.child(f"serve {service}")).kill()
        wait_for(lambda: is_back() or "is in use" in lab.log)
        assert "is in use" not in lab.log
        sender.stream(datagram(body(7, (1, 2, 1))))
        sensor(lab, seen, position=[1, 2, 1], tracked=True)
