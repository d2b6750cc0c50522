"""Makes one picture of the lab from the services' heartbeats."""

from collections.abc import Callable, Iterator
from typing import Any

from cyclorama_gateway.genlock import judge_genlock
from cyclorama_proto.control import Heartbeat, Lock, Report
from cyclorama_proto.site import Site

_LOST_S, _FORGOTTEN_S = 3.0, 120.0
_ALWAYS_NEEDED = ("world", "participant")
_SCREEN_FAULTS = {
    "vacant": "no render service draws it",
    "joining": "it is still joining",
    "dropped": "it missed the frame deadline, and the others go on without it",
    "unknown": "no frames, because the participant is not running",
}


class Overview:
    def __init__(self, site: Site, world: str, seconds: Callable[[], float]) -> None:
        self._site, self._world, self._seconds = site, world, seconds
        self._was_ready = False
        self._heard: dict[str, tuple[float, Heartbeat]] = {}

    def hear(self, beat: Heartbeat) -> None:
        now = self._seconds()
        if beat.sender not in self._heard:
            self._heard = {key: kept for key, kept in self._heard.items() if now - kept[0] < _FORGOTTEN_S}
        self._heard[beat.sender] = (now, beat)
        if beat.report.state == "stopped":
            del self._heard[beat.sender]

    def nodes_running(self, kind: str) -> set[str]:
        recently = self._seconds() - _LOST_S
        return {beat.node for heard, beat in self._heard.values() if beat.kind == kind and heard > recently}

    def _latest(self) -> dict[str, tuple[str, Heartbeat]]:
        """Each service's state and heartbeat by name. A successor hides whatever it replaced."""
        now, latest = self._seconds(), {}
        for heard, beat in sorted(self._heard.values(), key=lambda entry: entry[0]):
            lost = now - heard > _LOST_S and beat.report.state != "failed"
            if not (lost and beat.report.state == "standby"):
                latest[beat.report.name] = ("lost" if lost else beat.report.state, beat)
        return dict(sorted(latest.items()))

    def status(self, broker_connected: bool) -> dict[str, Any]:
        latest = self._latest()
        live = [beat for state, beat in latest.values() if state not in ("lost", "failed")]
        master = next((beat.report for beat in live if beat.kind == "participant"), Report("", "stopped"))
        services: dict[str, dict[str, Any]] = {"broker": {"state": "ready" if broker_connected else "lost"}}
        services |= {name: {"state": "missing"} for name in _ALWAYS_NEEDED}
        for name, (state, beat) in latest.items():
            services[name] = {"state": state, "node": beat.node, "pid": beat.pid, "memory_mb": beat.memory_mb}
            services[name] |= beat.report.details
        screens = {name: _screen(name, master.locks.get(name), latest) for name in self._site.screens}
        devices = {name: _device(name, device.driver, live) for name, device in self._site.devices.items()}
        waiting = [*_waiting_for(services, screens), *self._unread(devices)]
        if not self._was_ready and services.get("physics", {}).get("state") == "starting":
            waiting.append("service physics is starting")
        self._was_ready |= not waiting
        silent = [f"device {name}: {fault}" for name, d in devices.items() for fault in _device_faults(d)]
        alarms = judge_genlock(self._site, screens)
        reported = [f"{name}: {fault}" for name, (_, beat) in latest.items() for fault in beat.report.faults]
        for name in ("audio", "physics"):  # the lab is usable without them, so still ready
            if services.get(name, {}).get("state") == "lost":
                reported.append(f"service {name} is lost")
        return {
            "site": self._site.name,
            "world": self._world,
            "ready": not waiting,
            "waiting_for": waiting,
            "faults": waiting + silent + alarms + reported,
            "services": services,
            "screens": screens,
            "devices": devices,
            "outputs": master.outputs,
            "latency": master.latency,
        }

    def _unread(self, devices: dict[str, dict[str, Any]]) -> Iterator[str]:
        for name, device in self._site.devices.items():
            if devices[name]["state"] == "missing":
                where = f" on node {device.node}" if device.node else ""
                hint = f"; it needs `cyclorama serve tracker`{where}" if device.runs_in == "tracker" else ""
                yield f"device {name}: no service reads it{hint}"


def _screen(name: str, lock: Lock | None, latest: dict[str, tuple[str, Heartbeat]]) -> dict[str, Any]:
    screen: dict[str, Any] = {"state": "unknown", "frame": None, "pid": None, "node": None}
    if lock:
        screen |= {"state": lock.state, "frame": lock.frame, "drops": lock.drops}
    for _, beat in latest.values():
        if name in beat.report.screens:
            screen |= {
                "pid": beat.pid,
                "node": beat.node,
                "service": beat.report.name,
                **beat.report.screens[name],
            }
    return screen


def _device(name: str, driver: str, live: list[Heartbeat]) -> dict[str, Any]:
    for beat in live:
        if name in beat.report.devices:
            return {"node": beat.node, "service": beat.report.name, **beat.report.devices[name]}
    return {"driver": driver, "state": "missing"}


def _device_faults(device: dict[str, Any]) -> Iterator[str]:
    if device["state"] == "disconnected":
        yield device["trouble"]
    elif device["state"] == "no data":
        yield f"no data from {device['source']}"
    yield from device.get("warnings", [])


def _waiting_for(services: dict[str, dict[str, Any]], screens: dict[str, dict[str, Any]]) -> Iterator[str]:
    for name in ("broker", *_ALWAYS_NEEDED):
        if services[name]["state"] != "ready":
            yield f"service {name} is {services[name]['state']}"
    for name, screen in screens.items():
        where = f" on node {screen['node']}" if screen["node"] else ""
        if screen["state"] != "running":
            yield f"screen {name}{where}: {_SCREEN_FAULTS[screen['state']]}"
        elif screen["pid"] is None or screen.get("loading"):
            yield f"screen {name}{where}: it is still loading"
