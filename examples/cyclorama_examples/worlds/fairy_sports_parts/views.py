"""One view without stereo does not tell a player how far off the torus is. One from the side too does."""

from cyclorama import Entity, World

_SCALE, _TILT = 0.15, 16


def add_views(world: World, court: Entity, seat: Entity, end: int) -> None:
    """Show the court again, small, ahead of `seat`. The rear view is from the end at this side of X."""
    for name, x, yaw in (("side", -1, 0), ("rear", 1, -90 * end)):
        monitor = world.add(
            f"{name}-view",
            parent=seat,
            position=(2.25 * x, 2.55, -3.6),
            rotation={"yaw": -32 * x, "pitch": 13},
        )
        world.add(
            f"{name}-view.back",
            parent=monitor,
            shape="panel",
            size=(1.3, 0.9, 1),
            position=(0, 0.15, -0.55),
            color="#1b1f4a",
            unlit=True,
            casts_shadow=False,
        )
        world.widgets.text(
            f"{name}-view.label",
            name.title(),
            0.3,
            0.12,
            parent=monitor,
            position=(-0.48, 0.52, -0.54),
            color="#1b1f4a",
        )
        tilted = world.add(
            f"{name}-view.tilt", parent=monitor, position=(0, -0.12, 0), rotation={"pitch": _TILT}
        )
        world.add(f"{name}-view.court", parent=tilted, shows=court, rotation={"yaw": yaw}, scale=_SCALE)


def aim_cameras(world: World, court: Entity, end: int) -> None:
    """The site's spectator cameras that are called `side` and `rear`, if it has them, give those views."""
    for name, position, yaw, pitch in (
        ("side", (0, 2.2, 5.2), 0, -5),
        ("rear", (5.6 * end, 3.2, 0), 90 * end, -16),
    ):
        if (camera := world.entity(f"{name}.camera")).exists:
            camera.set(parent=court, position=position, rotation={"yaw": yaw, "pitch": pitch})
