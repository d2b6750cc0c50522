"""The status as Prometheus metrics, in base units. They are worked out only when they are scraped."""

from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

_MS = 1e-3
_Figures = list[tuple[str, str, float, str]]
"""A metric's name, the status's key, what to multiply that by, and the help. A `_total` is a counter."""
_OF_EACH: dict[str, _Figures] = {
    "service": [
        ("resident_memory_bytes", "memory_mb", 1e6, "The memory that its process holds."),
        ("start_time_seconds", "started", 1, "When its process started, since the Unix epoch."),
    ],
    "screen": [
        ("frame_rate_hertz", "frame_rate", 1, "The frames that it shows in a second."),
        ("drops_total", "drops", 1, "How often it has missed the frame deadline."),
        ("loading_assets", "loading", 1, "Things that its picture still lacks."),
        ("refresh_rate_hertz", "refresh_hz", 1, "The measured refresh rate of its display."),
    ],
    "device": [
        ("sample_rate_hertz", "rate", 1, "How often it reports in a second."),
        ("sample_age_seconds", "age_ms", _MS, "The age of its samples."),
        ("jitter_seconds", "jitter_ms", _MS, "How unevenly it reports."),
        ("dropouts_total", "dropouts", 1, "How often its reports have stopped."),
    ],
}
_WORKING = {"service": ("ready", "standby"), "screen": ("running",), "device": ("receiving",)}
_OF_SERVICES: dict[str, _Figures] = {
    "participant": [
        ("frame_rate_hertz", "frame_rate", 1, "The frames that the participant makes in a second."),
        ("frames_total", "frame", 1, "The frames that the participant has made."),
        ("dropped_frames_total", "dropped_frames", 1, "The frames that the participant was too late for."),
    ],
    "world": [
        ("entities", "entities", 1, "The entities in the scene."),
        ("commits_total", "revision", 1, "The changes that have been made to the scene."),
    ],
}


class _Status(Collector):
    def __init__(self, status: Mapping[str, Any] | None) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        ready = bool(status and status["ready"])
        yield GaugeMetricFamily(
            "cyclorama_ready", "Whether every service is ready and every screen drawn.", ready
        )
        if status is None:
            return
        yield InfoMetricFamily("cyclorama_lab", "What runs.", {key: status[key] for key in ("site", "world")})
        recording = bool(status["services"].get("recorder", {}).get("recording"))
        yield GaugeMetricFamily(
            "cyclorama_faults", "How many faults the status lists.", len(status["faults"])
        )
        yield GaugeMetricFamily("cyclorama_muted", "Whether the sound is muted.", status["mute"])
        yield GaugeMetricFamily("cyclorama_blacked_out", "Whether the screens are black.", status["blackout"])
        yield GaugeMetricFamily("cyclorama_recording", "Whether a recording is being made.", recording)
        for noun, figures in _OF_EACH.items():
            rows = {(name,): each for name, each in status[f"{noun}s"].items()}
            working = {labels: {"up": each["state"] in _WORKING[noun]} for labels, each in rows.items()}
            yield from _families(f"{noun}_", [("up", "up", 1, f"Whether the {noun} works.")], [noun], working)
            yield from _families(f"{noun}_", figures, [noun], rows)
        for name, figures in _OF_SERVICES.items():
            yield from _families("", figures, [], {(): status["services"][name]})
        for share, words in (("p50", "median"), ("p99", "99th percentile")):
            stages = {
                (stage,): {share: getattr(spread, share)} for stage, spread in status["latency"].items()
            }
            about = f"The {words} of a stage of the frame, over recent frames."
            yield from _families("latency_", [(f"{share}_seconds", share, _MS, about)], ["stage"], stages)


def _families(
    prefix: str, figures: _Figures, labels: list[str], rows: Mapping[Any, Mapping[str, Any]]
) -> Iterator[Metric]:
    for name, key, unit, about in figures:
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        family = kind(f"cyclorama_{prefix}{name}", about, labels=labels)
        for values, row in rows.items():
            if isinstance(value := row.get(key), int | float):
                family.add_metric(values, round(value * unit, 9 if unit < 1 else 3))
        yield family


def expose(status: Mapping[str, Any] | None, accept: str) -> tuple[bytes, str]:
    """The content and its type, in the format that the scraper accepts. With no status, only `ready`."""
    registry, (encode, media_type) = CollectorRegistry(), choose_encoder(accept)
    registry.register(_Status(status))
    return encode(registry), media_type
