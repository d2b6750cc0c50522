import json
import socket

import httpx
import psutil
import pytest

from cyclorama_cli.broker import configure_broker
from tests.support.lab import free_port, running_lab, wait_for
from tests.support.sites import cave
from tests.support.tracker import body, datagram

TOKEN = "a-token-for-this-test"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("guard"), 'name = "Höhle 2.0 > *"\n') as running:
        yield running


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "[oops"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_sites_pages_cannot_use_loopback(lab, headers, code):
    lab.http.delete("/entities/probe")
    assert lab.http.put("/entities/probe", json={}, headers=headers).status_code == code
    assert ("probe" in lab.get("/entities")) == (code == 200)


def test_a_body_without_a_stated_length_is_limited_too(lab):
    chunks = (b" " * 100_000 for _ in range(11))
    assert lab.http.put("/entities/big", content=chunks).status_code == 413


def test_everything_listens_on_loopback_and_the_secret_stays_private(lab):
    processes = psutil.Process(lab.process.pid).children(recursive=True)
    listening = [c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"] * 2
    _, secret = lab.broker
    assert secret.stat().st_mode & 0o077 == 0
    assert secret.read_text() not in lab.log + str([p.cmdline() for p in processes]) + str(lab.status())


def test_with_a_token_every_api_request_needs_it(tmp_path):
    with running_lab(tmp_path, 'name = "test"\n', environment={"CYCLORAMA_TOKEN": TOKEN}) as lab:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert httpx.get(f"{lab.url}/api/entities", headers=headers).status_code == 401
        assert lab.http.get("/entities", headers={"Host": "lab.example"}).status_code == 200
        assert httpx.get(lab.url).status_code == 200
        assert TOKEN not in lab.log


def test_a_published_gateway_will_not_start_without_a_token(lab):
    gateway = lab.serve("gateway", "--port", str(free_port()), CYCLORAMA_PUBLISHED_AT="0.0.0.0")
    assert gateway.wait(60) == 1 and "needs a token" in lab.log


def test_a_tracker_port_can_be_limited_to_one_sender(tmp_path, controller):
    with running_lab(tmp_path, cave(controller.port, (), art='sender = "127.0.0.2"')) as lab:
        controller.send(datagram(body(1, (9, 9, 9))))
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as allowed:
            allowed.bind(("127.0.0.2", 0))
            allowed.sendto(datagram(body(2, (1, 1, 1))), ("127.0.0.1", controller.port))
        wait_for(lambda: lab.status()["devices"]["art"]["sensors"] == ["body2"])
        assert lab.status()["devices"]["art"]["ignored"] == 1


def test_an_empty_secret_file_does_not_leave_the_broker_open(tmp_path):
    (tmp_path / "secret").write_text("\n")
    configure_broker("test", tmp_path, tmp_path / "secret", "127.0.0.1:0")
    assert len(json.loads((tmp_path / "broker" / "broker.conf").read_text())["authorization"]["token"]) > 30
