"""`cyclorama import` of other systems' loudspeakers."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_cli.check import describe_file
from cyclorama_cli.layouts.importing import import_layout
from cyclorama_proto.errors import SetupError

HEAD = np.array([0, 1.6, 0])


def iem(*speakers, **more):
    usual = {"Azimuth": 0, "Elevation": 0, "Radius": 2, "IsImaginary": False, "Gain": 1}
    entries = [usual | {"Channel": number} | each for number, each in enumerate(speakers, 1)]
    return json.dumps({"Name": "lab", "LoudspeakerLayout": {"Loudspeakers": entries}} | more, indent=1)


IEM = iem(
    {"Azimuth": 90, "Gain": 0.5},
    {"Elevation": -90, "IsImaginary": True, "Channel": -1},
    {"Elevation": 30, "Channel": 7},
    {"Gain": 0},
    Decoder={"Matrix": [[1]], "SubwooferChannel": 9},
)
SSR = """<asdf><reproduction_setup>
<loudspeaker weight="-2" delay="0.005"><position x="1" y="2"/><orientation azimuth="0"/></loudspeaker>
<skip number="2"/> <skip/>
<linear_array number="3"><first><position x="3" y="1"/></first><last><position x="3" y="-1"/></last>
</linear_array>
<linear_array number="3"><first><position x="-3" y="1"/></first><second><position x="-3" y="0.5"/></second>
</linear_array>
<circular_array number="4"><first><position x="2" y="0"/></first></circular_array>
<circular_array number="3"><center><position x="1" y="1"/></center><first><position x="1" y="4"/></first>
<last><angle azimuth="-180"/></last></circular_array>
<circular_array number="2"><first><position x="5" y="0"/></first><second><angle azimuth="90"/></second>
</circular_array>
<loudspeaker model="subwoofer" colour="red"><position x="0" y="-1"/></loudspeaker>
</reproduction_setup></asdf>"""
GRIS_2 = """<SpeakerSetup Name="lab" Dimension="3" SpatMode="0"><Ring>
<Speaker Azimuth="90" Zenith="30" Radius="1" LayoutIndex="1" OutputPatch="3" Gain="-3" HighPassCutoff="80"/>
<Speaker Azimuth="0" Zenith="0" Radius="1" LayoutIndex="2" OutputPatch="8" DirectOut="1"/>
</Ring></SpeakerSetup>"""
GRIS_3 = """<SPEAKER_SETUP VERSION="3.1.14" SPAT_MODE="Dome" DIFFUSION="0.0">
<SPEAKER_3 STATE="muted" GAIN="-3.0" DIRECT_OUT_ONLY="0"><POSITION X="0.866" Y="0" Z="0.5"/>
<HIGHPASS FREQ="80"/></SPEAKER_3>
<SPEAKER_8 STATE="normal" GAIN="0.0" DIRECT_OUT_ONLY="1"><POSITION X="0" Y="1" Z="0"/></SPEAKER_8>
</SPEAKER_SETUP>"""
GRIS_4 = """<SPEAKER_SETUP SPEAKER_SETUP_VERSION="4.0.0"><SPEAKER_GROUP CARTESIAN_POSITION="(0, 0, 0)">
<SPEAKER_GROUP SPEAKER_GROUP_NAME="side" CARTESIAN_POSITION="(0.5, 0, 0.5)" YAW="0">
<SPEAKER SPEAKER_PATCH_ID="3" GAIN="-3" HIGHPASS_FREQ="80" CARTESIAN_POSITION="(0.366, 0, 0)"/>
</SPEAKER_GROUP>
<SPEAKER SPEAKER_PATCH_ID="8" IO_STATE="normal" DIRECT_OUT_ONLY="1" CARTESIAN_POSITION="(0, 1, 0)"/>
</SPEAKER_GROUP></SPEAKER_SETUP>"""
EVERY = [IEM, SSR, GRIS_2, GRIS_3, GRIS_4]


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    path = tmp_path_factory.mktemp("arrays") / "lab.xml"

    def convert(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        describe_file(str(path))
        return import_layout(path)

    return convert


def offsets(site):
    return {each.channel: tuple((each.position - HEAD).round(3)) for each in site.loudspeakers.values()}


def test_iem_has_its_azimuth_to_the_left_and_linear_gains(convert):
    imported = convert(IEM)
    assert offsets(site := imported.site) == {1: (-2, 0, 0), 7: (0, 1, -1.732), 9: (0, 0, 0)}
    assert site.loudspeakers["speaker_1"].gain_db == -6.02 and site.audio.follow
    assert site.loudspeakers["subwoofer_9"].role == "subwoofer"
    for words in ("1 imaginary loudspeaker", "decoder is left out", "[3] is left out: its gain is 0"):
        assert words in " ".join(imported.notes)


def test_a_missing_gain_or_radius_is_noted(convert):
    assert "no Gain, it is taken to be 1" in convert(iem({"Gain": None})).notes[0]


def test_ssr_arrays_take_the_channels_in_turn(convert):
    imported = convert(SSR)
    plan = {channel: (-z, -x) for channel, (x, _, z) in offsets(imported.site).items()}
    assert list(plan) == [1, *range(5, 21)]
    assert list(plan.values()) == [
        *[(1, 2), (3, 1), (3, 0), (3, -1), (-3, 1), (-3, 0.5), (-3, 0)],
        *[(2, 0), (0, 2), (-2, 0), (0, -2), (1, 4), (4, 1), (1, -2), (5, 0), (0, 5), (0, -1)],
    ]
    first, *_, last = imported.site.loudspeakers.values()
    assert (first.gain_db, first.delay, last.role) == (6.02, 0.005, "subwoofer")
    assert "polarity of speaker_1" in imported.text and "loudspeaker.colour" in imported.notes[-1]


@pytest.mark.parametrize("text", [GRIS_2, GRIS_3, GRIS_4], ids=["2", "3", "4"])
def test_every_version_of_spatgris_gives_the_same_site(convert, text):
    site = convert(text).site
    assert offsets(site) == {3: (0.866, 0.5, 0), 8: (0, 0, -1)} and not site.audio.follow
    main, low = site.loudspeakers.values()
    assert (main.gain_db, low.role) == (-3, "subwoofer")
    assert [(band.type, band.frequency) for band in main.eq] == [("high-pass", 80)] * 2


def test_spatgris_cubes_and_turned_groups(convert):
    assert offsets(convert(GRIS_2.replace('SpatMode="0"', 'SpatMode="1"')).site)[3] == (1, 0.333, 0)
    assert "turn of group side is not carried" in convert(GRIS_4.replace('YAW="0"', 'YAW="9"')).notes[0]


@pytest.mark.parametrize(
    ("name", "mains", "subwoofers", "channel", "offset"),
    [
        ("Graz.json", 19, 0, 2, (-0.402, 0.007, -0.916)),
        ("Aalto_subset_C.json", 37, 0, 2, (0, 0.866, -0.5)),
        ("other-terms/rostock_horizontal.asd", 64, 0, 9, (-2, 0, -1.685)),
        ("other-terms/rounded_rectangle.asd", 60, 0, 10, (-2.239, 0, -1.413)),
        ("other-terms/ZKM_Kubus.xml", 43, 4, 2, (-0.551, 0, 0.835)),
    ],
)
def test_real_layouts_pass_the_check(shared_data, name, mains, subwoofers, channel, offset):
    site = import_layout(path := shared_data / "audio" / name).site
    assert offsets(site)[channel] == pytest.approx(offset, abs=0.0011)
    kinds = [line.split(" ")[0] for line in describe_file(str(path))]
    assert [kinds.count(kind) for kind in ("loudspeaker", "subwoofer", "warning")] == [mains, subwoofers, 0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", EVERY, ids=range(5))
def test_files_as_people_save_them(convert, text, encoding):
    assert convert(text.replace("\n", "\r\n"), encoding).text == convert(text).text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (iem({"Channel": 0}), r"Loudspeakers\[0\]: a channel is a whole number from 1"),
        (iem({"Azimuth": "left"}), r"\[0\].Azimuth: expected a number"),
        (iem({"Channel": 600}), "no loudspeaker that can be carried over.*beyond 512"),
        (iem(*[{}] * 513), "limit of 512"),
        ('{"Decoder": {}}', "export the layout"),
        ("<asdf><scene_setup/></asdf>", "a scene"),
        (SSR.replace('number="4"', 'number="1e9"'), "at channel 11.*number"),
        (SSR.replace('x="1" y="2"', 'x="1,5" y="2"'), "at channel 1: position.x: expected a number"),
        (SSR.replace("0.005", "-1"), "at channel 1.*delay"),
        (GRIS_3.replace("SPEAKER_8", "SPEAKER_B"), "SPEAKER_B"),
    ],
    ids=range(10),
)
def test_refusals_name_the_file_and_the_field(convert, text, words):
    with pytest.raises(SetupError, match=f"lab.xml: .*{words}"):
        convert(text)


WRONG = ["", "0", "-1", "0.5", "nan", "1e9", "1e-320", "x", "null", "[]", "{}", "true", "(1e9, 1e9, 0)"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=50)
@given(st.sampled_from(EVERY), st.integers(0, 999), st.sampled_from(WRONG), st.sampled_from("vvvlc"))
def test_a_damaged_file_is_refused_in_a_line_or_passes_the_check(convert, text, which, value, damage):
    lines = text.splitlines()
    if damage == "c":
        lines = [text[: which % len(text)]]
    elif damage == "l":
        del lines[which % len(lines)]
    elif text is IEM:
        key, colon, old = lines[which % len(lines)].partition(":")
        lines[which % len(lines)] = key + (f": {value}{',' * old.endswith(',')}" if colon else "")
    else:
        parts = text.split('"')
        parts[2 * (which % (len(parts) // 2)) + 1] = value
        lines = ['"'.join(parts)]
    try:
        assert convert("\n".join(lines)).site.loudspeakers
    except SetupError as error:
        assert "lab.xml: " in str(error) and "\n" not in str(error)
