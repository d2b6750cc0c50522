"""The built-in sites. Copy one to start your own."""

from pathlib import Path

CUBE, CYBERSTAGE, DESKTOP, DOME, HEADSET, POWERWALL, STAGE, WORKBENCH = (
    Path(__file__).with_name(f"{name}.toml")
    for name in ("cube", "cyberstage", "desktop", "dome", "headset", "powerwall", "stage", "workbench")
)
COURTYARD, COURTYARD_SET = (
    Path(__file__).with_name(f"{name}.toml") for name in ("courtyard", "courtyard-set")
)
