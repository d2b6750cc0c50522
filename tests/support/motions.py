"""Small motion files, written from scratch."""

import numpy as np

BONES = [("Hips", None, (0, 95, 0)), ("Spine", "Hips", (0, 20, 0)), ("Neck", "Spine", (0, 33, 0))]
BONES.append(("Head", "Neck", (0, 11, 0)))
for side, x in (("Left", 1), ("Right", -1)):  # it faces +Z, in centimetres
    BONES += [
        (f"{side}Arm", "Spine", (18 * x, 28, 0)),
        (f"{side}ForeArm", f"{side}Arm", (29 * x, 0, 0)),
        (f"{side}Hand", f"{side}ForeArm", (25 * x, 0, 0)),
        (f"{side}UpLeg", "Hips", (9 * x, -3, 0)),
        (f"{side}Leg", f"{side}UpLeg", (0, -42, 0)),
        (f"{side}Foot", f"{side}Leg", (0, -42, 0)),
        (f"{side}ToeBase", f"{side}Foot", (0, -6, 13)),
    ]


def waving(frames=30, root=(0, 0, 0), scale=1.0, height=95):
    """At 10 Hz. The hips go ahead by 1 cm a frame, and the left arm sinks by 2 degrees."""
    lines, order = ["HIERARCHY"], []

    def write(name, parent, offset):
        order.append(name)
        channels = "3 Zrotation Xrotation Yrotation"
        channels = channels if parent else f"6 Xposition Yposition Zposition {channels[2:]}"
        lines.extend([f"{'JOINT' if parent else 'ROOT'} {name}", "{"])
        lines.extend(["OFFSET {} {} {}".format(*np.multiply(offset, scale)), f"CHANNELS {channels}"])
        for bone in BONES:
            if bone[1] == name:
                write(*bone)
        lines.append("}")

    write(*BONES[0])
    rows = np.zeros((frames, 3 + 3 * len(order)))
    rows[:, 1], rows[:, 2], rows[:, 3:6] = height * scale, np.arange(frames) * scale, root
    rows[:, 3 + 3 * order.index("LeftArm")] = -2.0 * np.arange(frames)
    lines += ["MOTION", f"Frames: {frames}", "Frame Time: 0.1"]
    return "\n".join(lines + [" ".join(f"{value:g}" for value in row) for row in rows]) + "\n"


def waving_htr(frames=30):
    """The same motion."""
    lines = ["[Header]", "FileType htr", f"NumFrames {frames}", "DataFrameRate 10", "EulerRotationOrder ZYX"]
    lines += ["CalibrationUnits cm", "[SegmentNames&Hierarchy]"]
    lines += [f"{name} {parent or 'GLOBAL'}" for name, parent, _ in reversed(BONES)]
    lines += ["[BasePosition]", *("{} {} {} {} 0 0 0 1".format(name, *at) for name, _, at in BONES)]
    for name, _, _ in BONES:
        lines.append(f"[{name}]")
        lines += [
            f"{at + 1} 0 0 {at * (name == 'Hips')} 0 0 {-2 * at * (name == 'LeftArm')} 1"
            for at in range(frames)
        ]
    return "\n".join([*lines, "[EndOfFile]"]) + "\n"


def markers_trc(frames=20):
    """At 10 Hz. The head goes along X by 1 cm a frame, and the heel is lost in frames 5 to 7."""
    lines = ["PathFileType\t4\t(X/Y/Z)\ttake.trc", "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits"]
    lines += [f"10\t10\t{frames}\t2\tmm", "Frame#\tTime\tAnn:Top Head\t\t\tAnn:R.Heel\t\t"]
    lines += ["\t\tX1\tY1\tZ1\tX2\tY2\tZ2", ""]
    for at in range(frames):
        heel = "\t\t" if 5 <= at <= 7 else f"{20 * at}\t40.5\t100"
        lines.append(f"{at + 1}\t{at / 10}\t{10 * at}\t1700\t0\t{heel}")
    return "\n".join(lines) + "\n"


PLAYING_SITE = """name = "test"
frame_rate = 10
[devices.dancer]
driver = "bvh"
file = "takes/wave.bvh"
[devices.far]
driver = "htr"
file = "takes/wave.htr"
runs_in = "tracker"
loop = false
speed = 50
[devices.dots]
driver = "trc"
file = "takes/dots.trc"
[participants.main]
head = "dots.top_head"
"""


def with_takes(folder):
    """Writes what `PLAYING_SITE` plays."""
    (folder / "takes").mkdir()
    for name, text in {"wave.bvh": waving(), "wave.htr": waving_htr(), "dots.trc": markers_trc()}.items():
        (folder / "takes" / name).write_text(text)
    return folder
