"""The built-in sites. Copy one to start your own."""

from pathlib import Path

CYBERSTAGE = Path(__file__).with_name("cyberstage.toml")
DESKTOP = Path(__file__).with_name("desktop.toml")
