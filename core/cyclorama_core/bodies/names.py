"""Recognises the humanoid's joints among a skeleton's bones, whichever program named them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from cyclorama_proto.errors import Refusal, suggest
from cyclorama_proto.skeleton import FINGERS, JOINTS, SIDES

_LIMB_BONES = ("upper_leg", "lower_leg", "foot", "upper_arm", "lower_arm", "hand")
ESSENTIAL = ("hips", "head", *(f"{side}_{bone}" for side in SIDES for bone in _LIMB_BONES))
"""Without these, a skeleton is no humanoid."""
_MOST_LISTED = 40
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SERIAL = re.compile(r"_\d+$")
_SIDE_WORDS = {"l": "left", "left": "left", "r": "right", "right": "right"}
_HELPERS = {"ik", "mch", "pole", "target", "tweak", "twist", "roll", "end", "nub", "sec", "vb"}
"""Words that mark a rig's controls, its twist bones and its tips."""
_SPINE = re.compile(
    r"ab|abdomen(lower|upper)?|waist|(lower|upper)back|thorax|l[35]|t(8|12)|(spine|chest|torso(joint)?)\d*"
)
_NECK = re.compile(r"neck(joint|lower)?\d*|lowerneck")
_MIDDLE = {"hips": "hips pelvis hip lowertorso", "head": "head", "jaw": "jaw jawroot"}


def _finger_spellings() -> Iterator[tuple[str, str]]:
    ordinals = ("first", "second", "third", "fourth", "fifth")
    for place, (finger, bones) in enumerate(FINGERS.items()):
        names = {"middle": ("middle", "mid"), "little": ("little", "pinky")}.get(finger, (finger,))
        for index, bone in reversed(list(enumerate(bones))):
            xsens = (("mc", "pp", "dp") if finger == "thumb" else ("pp", "mp", "dp"))[index]
            rokoko = f"finger{place + 1}{bone.replace('intermediate', 'medial')}"
            numbered = [f"finger{place}{index or ''}", f"finger{place + 1}-{index + 1}"]  # Biped, MakeHuman
            named = [f"{name}{end}" for name in names for end in (index + 1, bone)]
            yield f"{finger}_{bone}", " ".join([*named, *numbered, rokoko, ordinals[place] + xsens])


_FINGERS = dict(_finger_spellings())
_FINGERS["thumb_proximal"] = f"thumbintermediate {_FINGERS['thumb_proximal']}"  # VRM 0's names are one out
_FINGERS["thumb_metacarpal"] += " thumbproximal"
# Each limb from its tip inwards, and the surest spelling first. A bone is taken only once, which settles
# names such as `LeftShoulder`: it is the upper arm only where nothing else is.
_LIMBS = (
    {
        "hand": "wrist hand",
        "lower_arm": "lowerarm lowerarm1 lowarm loarm farm elbow forearm forearmbend radius",
        "upper_arm": "upperarm upperarm1 uparm uarm humerus shldr shldrbend arm shoulder",
        "shoulder": "clavicle collar collarbone shoulderblade shoulder scapula",
    },
    {
        "foot": "ankle foot",
        "lower_leg": "lowerleg lowerleg1 lowleg loleg shin calf tibia knee leg",
        "upper_leg": "upperleg upperleg1 upleg thigh thighbend femur hip leg",
    },
    {"toes": "toebase ball toes toe toe0 toe1-1 foot"},
    {"eye": "eye"},
    _FINGERS,
)
_NUMBERED = {"armjoint": _LIMB_BONES[3:], "legjoint": (*_LIMB_BONES[:3], "toes")}
"""Limbs whose bones are only numbered, and not always in order."""
_SIDED = {each for limb in _LIMBS for spellings in limb.values() for each in spellings.split()}
_SIDED |= _NUMBERED.keys()
_CENTRAL = set(" ".join(_MIDDLE.values()).split())


def _joined(words: Sequence[str]) -> str:
    text = ""
    for word in words:
        if word.isdigit():  # Biped's `Finger01` is not its `Finger1`
            number = word if text.endswith("finger") else word.lstrip("0") or "0"
            text += f"-{number}" if text[-1:].isdigit() else number
        else:
            text += word
    return re.sub(r"(?<=(arm|leg)joint)\d+$", "", text)


def _meaning(name: str) -> tuple[str, str]:
    """A bone's side, if it has one, and the longest ending of its name that is a known spelling."""
    words = [word.lower() for word in _WORD.findall(name)][-8:]
    if name.startswith("__") or _HELPERS.intersection(words):  # MakeHuman's links begin so
        return "", ""
    sides = [_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS]
    others = [word for word in words if word not in _SIDE_WORDS]
    for start in range(len(words)):
        ending = _joined(others[start:] if sides else words[start:])
        if sides and ending in _SIDED:
            return sides[-1], ending
        if not sides and (ending in _CENTRAL or _SPINE.fullmatch(ending) or _NECK.fullmatch(ending)):
            return "", ending
        for side_word, side in _SIDE_WORDS.items():  # `lfemur`, `LUArm`
            if not sides and ending.startswith(side_word) and ending[len(side_word) :] in _SIDED:
                return side, ending[len(side_word) :]
    return ("", vertebra) if (vertebra := _joined(words[-2:])) in ("l5", "l3") else ("", "")


def _bare(names: Sequence[str]) -> list[str]:
    """Without a rig's or a performer's prefix, such as `mixamorig:` or `Ann_L_`, or a serial number."""
    bare = [re.split(r"[:|]", name[-200:])[-1] for name in names]
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*bare, strict=False))
    shared = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in alike)) if len(bare) > 1 else ""
    bare = [name.removeprefix(shared) for name in bare]
    serials = [found[0] for name in bare if (found := _SERIAL.search(name))]
    if len(set(serials)) >= max(10, 0.6 * len(serials)):  # as Sketchfab adds them
        bare = [_SERIAL.sub("", name) for name in bare]
    is_rigify = sum(name.startswith("DEF-") for name in bare) >= len(ESSENTIAL)
    return [name if name.startswith("DEF-") or not is_rigify else "" for name in bare]


class _Search:
    def __init__(self, names: Sequence[str], parents: Sequence[int] | None) -> None:
        self.found: dict[str, int] = {}
        self._parents = [-1] * len(names) if parents is None else [int(parent) for parent in parents]
        self._bones: dict[tuple[str, str], list[int]] = {}
        meanings = {bone: _meaning(name) for bone, name in enumerate(_bare(names))}
        known = [bone for bone, (_, spelling) in meanings.items() if spelling]
        self._inside_out = sorted(known, key=lambda bone: len(self._above(bone)))
        self._meanings = meanings
        for bone in self._inside_out:
            self._bones.setdefault(meanings[bone], []).append(bone)

    def _above(self, bone: int | None) -> list[int]:
        """Its ancestors, nearest first."""
        chain: list[int] = []
        while bone is not None and (bone := self._parents[bone]) >= 0 and len(chain) < 200:
            chain.append(bone)
        return chain

    def _take(self, joint: str, bones: Sequence[int]) -> None:
        if joint not in self.found and (free := [bone for bone in bones if bone not in self.found.values()]):
            self.found[joint] = free[0]

    def _called(self, side: str, spellings: str) -> list[int]:
        return [bone for spelling in spellings.split() for bone in self._bones.get((side, spelling), ())]

    def _matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [bone for bone in self._inside_out if pattern.fullmatch(self._meanings[bone][1])]

    def _fork(self, part: str) -> list[int]:
        """The bones that carry both the left one and the right one, nearest first."""
        left, right = (self._above(self.found.get(f"{side}_{part}")) for side in SIDES)
        return [bone for bone in left if bone in right]

    def find_limbs(self, side: str) -> None:
        for spelling, parts in _NUMBERED.items():
            for part, bone in zip(parts, self._called(side, spelling), strict=False):
                self._take(f"{side}_{part}", [bone])
        for limb in _LIMBS:
            carriers: list[int] = []
            for part, spellings in limb.items():
                bones = self._called(side, spellings)
                self._take(f"{side}_{part}", [bone for bone in bones if bone in carriers] + bones)
                carriers = self._above(self.found.get(f"{side}_{part}"))

    def find_trunk(self) -> None:
        for joint, spellings in _MIDDLE.items():
            self._take(joint, self._called("", spellings))
        necks, spine = self._matching(_NECK), self._matching(_SPINE)
        if self._called("", "lowerback"):  # CMU's first neck bone starts in the middle of the chest
            necks = necks[1:] or necks
        if not necks and self._called("", "spine") and self._called("", "spine6"):  # Rigify
            self._take("hips", self._called("", "spine"))
            self._take("head", self._called("", "spine6"))
            necks, spine = self._called("", "spine4"), self._called("", "spine1 spine2 spine3")
        if not necks and "head" not in self.found and (chest := self._fork("upper_arm")):
            necks = [bone for bone in spine if chest[0] in self._above(bone)]
            spine = [bone for bone in spine if bone not in necks]
        self._take("neck", necks)
        self._take("head", necks[1:])
        self._take("hips", self._fork("upper_leg"))
        spine = [bone for bone in spine if bone not in self.found.values()]
        for joint, bone in zip(("spine", "chest", "upper_chest"), spine[:2] + spine[2:][-1:], strict=False):
            self._take(joint, [bone])


def _bone_called(name: str, names: Sequence[str], joint: str) -> int:
    folded = [each.casefold() for each in names]
    for spellings, wanted in ((names, name), (folded, name.casefold())):
        for known in (list(spellings), [each.rpartition(":")[2] for each in spellings]):
            if wanted in known:
                return known.index(wanted)
    raise Refusal(f"names.{joint}: there is no bone {name[:60]!r}; {suggest(name, names)}")


def joints_among(
    names: Sequence[str], parents: Sequence[int] | None = None, given: Mapping[str, str] | None = None
) -> dict[str, int]:
    """Each joint's place among these bones. Other bones are left out.

    `parents` has each bone's parent, or -1. Without it, the bones must run from the hips outwards.
    `given` names the bones of some joints; an empty name leaves that joint out.
    """
    search = _Search(names, parents)
    for joint, name in (given or {}).items():
        if name:
            search.found[joint] = _bone_called(name, names, joint)
    for side in SIDES:
        search.find_limbs(side)
    search.find_trunk()
    kept = [joint for joint in JOINTS if joint in search.found and (given or {}).get(joint) != ""]
    return {joint: search.found[joint] for joint in kept}


def unmapped(names: Sequence[str], joints: Mapping[str, int]) -> list[str]:
    """The bones that are no joint."""
    taken = set(joints.values())
    return [name for bone, name in enumerate(names) if name and bone not in taken]


def require_humanoid(names: Sequence[str], joints: Mapping[str, int], key: str = "names") -> None:
    """Refuses a skeleton that lacks an essential joint. `key` is the setting that would name its bone."""
    if lacking := [joint for joint in ESSENTIAL if joint not in joints]:
        spare = [name[:60] for name in unmapped(names, joints)]
        more = f" and {len(spare) - _MOST_LISTED} more" if len(spare) > _MOST_LISTED else ""
        raise Refusal(
            f"no bone was recognised as {', '.join(lacking)}; name each one's bone, as in "
            f'{key} = {{ {lacking[0]} = "{spare[0] if spare else "Bone"}" }}. '
            f"The bones that are left: {', '.join(spare[:_MOST_LISTED]) or 'none'}{more}"
        )
