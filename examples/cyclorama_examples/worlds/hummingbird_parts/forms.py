"""The dancer's three forms, drawn round a T pose that faces -Z. Only the right half of a pair is drawn."""

import numpy as np

from cyclorama import Avatar, Mesh
from cyclorama_examples.worlds.hummingbird_parts.shapes import Piece, ball, bar, cog, leaf, limb

SHOULDER, ELBOW, WRIST = (0.18, 1.43, 0), (0.47, 1.43, 0), (0.725, 1.43, 0)
HIP, KNEE, ANKLE = (0.09, 0.925, 0), (0.09, 0.5, 0), (0.09, 0.08, 0)
TRUNK = ("hips", "spine", "chest", "upper_chest", "neck", "head")

Parts = dict[str, list[Piece]]


def dressed(middle: Parts, right: Parts, smooth: bool = False) -> Avatar:
    meshes: dict[str, list[Mesh]] = {joint: [each.mesh() for each in part] for joint, part in middle.items()}
    for joint, part in right.items():
        for side, pieces in (("right", part), ("left", [each.mirrored() for each in part])):
            name = joint if joint in TRUNK else f"{side}_{joint}"
            meshes.setdefault(name, []).extend(each.mesh() for each in pieces)
    return Avatar(meshes, smooth=smooth)


def larva() -> Avatar:
    """Plump rings, which slide over each other as it bends."""
    skin, dark, spot = "#1f6b34 #7fd13b #c9ee6a #7fd13b #1f6b34", "#14301d", "#ff9a1f"

    def beads(start: tuple[float, ...], end: tuple[float, ...], *radii: float) -> list[Piece]:
        places = np.linspace(start, end, len(radii), endpoint=False)
        return [ball(place, radius, skin) for place, radius in zip(places, radii, strict=True)]

    rings = {
        "hips": (0.93, 0.235),
        "spine": (1.09, 0.24),
        "chest": (1.245, 0.22),
        "upper_chest": (1.39, 0.185),
    }
    middle = {joint: [ball((0, y, 0), (r, 0.125, r * 0.9), skin)] for joint, (y, r) in rings.items()}
    middle["hips"] += beads((0, 0.82, 0.15), (0, 0.45, 0.5), 0.16, 0.135, 0.105, 0.075)
    middle["hips"] += [limb((0, 0.53, 0.44), (0, 0.62, 0.62), [0.028, 0.004], spot)]
    middle["neck"] = [ball((0, 1.5, 0), (0.13, 0.07, 0.12), skin)]
    middle["head"] = [ball((0, 1.65, -0.02), (0.16, 0.14, 0.15), "#e0691a #ffb02e #ffd45c")]
    right = {
        joint: [
            ball((r * 0.76, y + 0.01, -r * 0.53), 0.036, spot),
            limb((r * 0.3, y - 0.01, -r * 0.8), (r * 0.25, y - 0.04, -r * 1.08), [0.026, 0.01], dark),
        ]
        for joint, (y, r) in rings.items()
    }
    right |= {
        "head": [
            ball((0.07, 1.67, -0.135), (0.045, 0.055, 0.035), dark),
            ball((0.08, 1.69, -0.162), 0.011, "#ffffff"),
            limb((0.03, 1.58, -0.14), (0.01, 1.555, -0.18), [0.018, 0.007], dark),
            limb((0.06, 1.76, -0.04), (0.15, 1.94, -0.1), [0.012, 0.006], dark),
            ball((0.15, 1.94, -0.1), 0.028, spot),
        ],
        "upper_arm": beads(SHOULDER, ELBOW, 0.082, 0.076, 0.07),
        "lower_arm": beads(ELBOW, WRIST, 0.067, 0.063, 0.058),
        "hand": [ball(WRIST, 0.053, skin), limb((0.77, 1.43, 0), (0.86, 1.42, 0), [0.036, 0.014], spot)],
        "upper_leg": beads(HIP, KNEE, 0.12, 0.118, 0.11, 0.102),
        "lower_leg": beads(KNEE, ANKLE, 0.095, 0.09, 0.083, 0.076),
        "foot": [ball((0.09, 0.06, -0.05), (0.075, 0.06, 0.14), f"#e0691a {spot}")],
    }
    return dressed(middle, right)


def fairy() -> Avatar:
    """Slender and skinned, in a hummingbird's colours."""
    skin, hair, wing = "#f6cdb5", "#7a2ea8 #e0489c", "#2b3fc4 #18c9d6 #c5fff2 #ffffff #ff8ad8"
    dress = "#0c9a8c"
    ways = [np.array([np.sin(angle), 0, np.cos(angle)]) for angle in np.arange(18) * np.pi / 9]
    skirt = [
        leaf(0.07 * way + (0, 1.1, 0), flare * way + (0, hem, 0), 0.16, colors, facing=way)
        for number, way in enumerate(ways)
        for flare, hem, colors in [
            ((0.32, 0.68, f"{dress} #7a2ea8 #ff8ad8"), (0.33, 0.84, f"{dress} #18c9d6 #c5fff2"))[number % 2]
        ]
    ]
    middle = {
        "hips": [limb((0, 0.96, 0), (0, 1.075, 0), [0.125, 0.088], dress, 0.78), *skirt],
        "spine": [limb((0, 1.075, 0), (0, 1.19, 0), [0.088, 0.088, 0.1], dress, 0.78)],
        "chest": [limb((0, 1.19, 0), (0, 1.32, 0), [0.1, 0.125], dress, 0.78)],
        "upper_chest": [ball((0, 1.35, 0), (0.14, 0.135, 0.095), f"{dress} " * 7 + f"{skin} " * 6)],
        "neck": [limb((0, 1.45, 0.005), (0, 1.59, 0), [0.038, 0.031, 0.034], skin)],
        "head": [
            ball((0, 1.645, -0.015), (0.074, 0.1, 0.085), skin),
            ball((0, 1.68, 0.012), (0.088, 0.09, 0.096), hair),
            ball((0, 1.79, 0.05), 0.052, hair),
            ball((0, 1.595, -0.084), (0.016, 0.006, 0.008), "#e0246c"),
        ],
    }
    right = {
        "head": [
            ball((0.031, 1.648, -0.088), (0.015, 0.011, 0.008), "#1a2350"),
            leaf((0.065, 1.63, 0), (0.14, 1.71, 0.03), 0.035, skin),
            *(leaf((x, 1.73, -0.06), (2.4 * x, 1.86 - x, -0.05), 0.03, "#ffd45c") for x in (0.005, 0.04)),
        ],
        "upper_chest": [
            leaf((0.02, 1.33, 0.09), tip, width, wing)
            for tip, width in (((0.62, 2.0, 0.36), 0.3), ((0.8, 1.52, 0.42), 0.22), ((0.52, 0.92, 0.34), 0.2))
        ],
        "shoulder": [limb((0.03, 1.44, 0), SHOULDER, [0.045, 0.042], skin)],
        "upper_arm": [limb(SHOULDER, ELBOW, [0.042, 0.038, 0.028], skin)],
        "lower_arm": [limb(ELBOW, WRIST, [0.028, 0.032, 0.023, 0.018], skin)],
        "hand": [
            leaf((0.7, 1.43, 0), (0.79, 1.46, 0), 0.06, "#18c9d6", facing=(0, 1, 0)),
            ball((0.775, 1.43, 0), (0.06, 0.014, 0.034), skin),
            limb((0.755, 1.425, -0.02), (0.8, 1.41, -0.055), [0.01, 0.006], skin),
            *(
                limb((0.81, 1.43, z), (0.89 - abs(z), 1.415, 1.5 * z), [0.008, 0.005], skin)
                for z in (-0.022, -0.007, 0.008, 0.022)
            ),
        ],
        "upper_leg": [limb(HIP, KNEE, [0.062, 0.066, 0.054, 0.04], skin)],
        "lower_leg": [limb(KNEE, ANKLE, [0.04, 0.047, 0.032, 0.023], f"{skin} {skin} #18c9d6 {dress}")],
        "foot": [limb((0.09, 0.04, 0.01), (0.09, 0.02, -0.18), [0.036, 0.036, 0.014], dress)],
    }
    return dressed(middle, right, smooth=True)


def machine() -> Avatar:
    """Rigid plates, struts and cogs."""
    steel, iron, brass, red = "#c8d0da", "#3b424e", "#e2a93b", "#ff3b1f"

    def strut(start: tuple[float, ...], end: tuple[float, ...], radius: float) -> list[Piece]:
        plate = np.linspace(start, end, 8)[[1, 5]]
        return [
            cog(start, (0, 0, radius * 0.75), radius, brass),
            bar(np.add(start, (0, 0, -radius)), np.add(start, (0, 0, radius)), 0.022, 0.022, iron, 6),
            bar(start, end, radius * 0.35, radius * 0.35, iron, 8),
            bar(plate[0], plate[1], radius * 1.1, radius * 0.75, steel),
        ]

    middle = {
        "hips": [bar((0, 0.88, 0), (0, 1.04, 0), 0.08, 0.2, steel, depth=0.7)],
        "spine": [cog((0, y, 0), (0, 0.012, 0), 0.08, brass) for y in (1.07, 1.115, 1.16)],
        "chest": [
            bar((0, 1.02, 0), (0, 1.2, 0), 0.04, 0.04, iron, 8),
            bar((0, 1.19, 0), (0, 1.3, 0), 0.12, 0.19, iron, depth=0.65),
        ],
        "upper_chest": [
            bar((0, 1.28, 0), (0, 1.49, 0), 0.19, 0.24, steel, depth=0.65),
            cog((0, 1.38, -0.105), (0, 0, 0.012), 0.08, brass),
            ball((0, 1.38, -0.115), (0.045, 0.045, 0.02), red),
            cog((0, 1.5, 0.15), (0, 0, 0.012), 0.26, iron),
        ],
        "neck": [bar((0, 1.47, 0), (0, 1.6, 0), 0.035, 0.035, brass, 8)],
        "head": [
            bar((0, 1.57, -0.01), (0, 1.76, -0.01), 0.09, 0.125, steel),
            bar((-0.075, 1.675, -0.085), (0.075, 1.675, -0.085), 0.024, 0.024, red),
        ],
    }
    right = {
        "head": [
            cog((0.09, 1.67, 0), (0.012, 0, 0), 0.05, brass),
            bar((0.1, 1.68, 0), (0.12, 1.93, 0.04), 0.01, 0.003, red),
        ],
        "upper_chest": [
            bar(
                (0.06, 1.42, 0.18),
                (0.06 + 0.7 * np.cos(angle), 1.42 + 0.7 * np.sin(angle), 0.3),
                0.05,
                0.01,
                brass,
                depth=0.2,
            )
            for angle in (0.35, 0.7, 1.05)
        ],
        "upper_arm": strut(SHOULDER, ELBOW, 0.075),
        "lower_arm": strut(ELBOW, WRIST, 0.058),
        "hand": [
            bar(WRIST, (0.8, 1.43, 0), 0.03, 0.05, iron),
            *(bar((0.79, 1.43, z), (0.9, 1.41, 1.6 * z), 0.016, 0.005, brass) for z in (-0.026, 0, 0.026)),
        ],
        "upper_leg": strut(HIP, KNEE, 0.085),
        "lower_leg": strut(KNEE, ANKLE, 0.072),
        "foot": [
            cog(ANKLE, (0.03, 0, 0), 0.045, brass),
            bar((0.09, 0.035, 0.07), (0.09, 0.028, -0.19), 0.05, 0.04, iron, depth=1.5),
        ],
    }
    return dressed(middle, right)
