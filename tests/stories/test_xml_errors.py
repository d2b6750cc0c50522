import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclorama_cli.check import describe_file
from cyclorama_proto.errors import Refusal
from tests.support.story_files import GALLERY, copy_gallery, read, write


def errors(path):
    with pytest.raises(Refusal) as caught:
        read(path)
    return str(caught.value).splitlines()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_slips_of_three_kinds_are_all_reported_by_line(tmp_path, newline):
    story = """
    <agent name="torch">
      <stateset><float name="charge">1</bool></stateset>
      <action name="switch">
        <audcommand>tourch play wood</audcommand>
        <devcommand device="Lamp" channel="2>128</devcommand>
        <asl><!-- two
          lines --><![CDATA[
          charge -= 0.1;
          <devcommand device="Lamp">{@charg}</devcommand>
          <log>a < b</log>
        ]]></asl>
    </agent>"""
    assert errors(write(tmp_path, story.replace("\n", newline))) == [
        f"story.xml, line {line}, agent torch: {why}"
        for line, why in [
            (3, "<float> is closed by </bool>; write </float>"),
            (5, "there is no agent 'tourch'; did you mean 'torch'?"),
            (6, 'a quote is not closed; write channel="2"'),
            (10, "there is no state 'charg'; did you mean 'charge'?"),
            (11, "XML keeps < for itself; write &lt;, or put ASL in <![CDATA[ ]]>"),
            (13, "<action> of line 4 is still open at </agent>; add </action>"),
        ]
    ]


@pytest.mark.parametrize(
    ("part", "why"),
    [
        ('<acton name="x"/>', "did you mean 'action'?"),
        ('<action nam="x"/>', "did you mean 'name'?"),
        ('<action name="x">shoot</action>', "holds no text"),
        ('<action name="x"><case/><log/></action>', "put <log> in one of them"),
        ('<action name="x"/><action name="x"/>', "line 2 too"),
        ('<stateset><int name="k">1.5</int></stateset>', "make it a float"),
        ('<stateset><int name="position"/></stateset>', "every agent has position"),
        ('<init><result state="m"><set>1</set></result></init>', "there is no state 'm'"),
        ('<init><result state="n"><set>many</set></result></init>', "expected a number"),
        ('<init><result state="n[0]"><set>1</set></result></init>', "n is not an array"),
        ('<init><guard state="n"><above>1</above></guard></init>', "choose from eq"),
        ("<init><gfxcommand>a set postion 1 2 3</gfxcommand></init>", "'AGENT set position POINT...'"),
        ("<init><gfxcommand>a set position 1 2</gfxcommand></init>", "three numbers"),
        ("<init><gfxcommand>a set color gren</gfxcommand></init>", "did you mean 'green'?"),
        ("<init><gfxcommand>a set control 5@host:1</gfxcommand></init>", '<stream number="5"'),
        ('<init><gfxcommand hold="maybe">world show a</gfxcommand></init>', "expected y or n"),
        ('<init><devcommand device="d">256</devcommand></init>', "from 0 to 255"),
        ('<init><devcommand device="d" channel="0">1</devcommand></init>', 'first="0"'),
        ("<init><sfxcommand>play boom</sfxcommand></init>", "no <dmxscript> 'boom'"),
        ("<init><log>{@n</log></init>", "expected } at the end"),
        ("<init><asl>if (n = 1) n++;</asl></init>", "to compare, write =="),
        ("<init><asl>n = 1 n = 2;</asl></init>", "expected ; before 'n'"),
        ("<init><asl>break;</asl></init>", "outside any loop"),
        ('<init><asl>n = __import__("os");</asl></init>', "there is no function '__import__'"),
        (f"<init><asl>n = {'(' * 5000};</asl></init>", "more than 50 deep"),
        ('<trigger signal="press" action="og"/>', "there is no action 'og'"),
        (
            '<statemachine><state name="up"><transition after="1" to="dn"/></state></statemachine>',
            "no <state>",
        ),
        ('<statemachine><state name="up"/><state name="up"/></statemachine>', "two of <state"),
        ('<include file="../story.xml"/>', "outside the story's folder"),
        ('<include file="story.xml"/>', "in a circle: story.xml -> story.xml"),
        ("<init><log>&nbsp;</log></init>", "entities are not expanded"),
        ("<init>" * 100, "nested more deeply than the limit of 64"),
    ],
    ids=lambda value: value[:50],
)
def test_a_mistake_gives_its_place_and_its_mend(tmp_path, part, why):
    story = f'<agent name="a"><stateset><int name="n"/></stateset>\n{part}\n</agent>'
    (error,) = errors(write(tmp_path, story))
    assert error.startswith("story.xml, line 2, agent a: ")
    assert why in error


def test_circles_are_named(tmp_path):
    write(tmp_path, '<component>\n<include file="two.xml"/></component>', "parts/one.xml")
    write(tmp_path, '<component>\n\n<include file="one.xml"/></component>', "parts/two.xml")
    agents = '<agent name="a" type="b"/><prototype name="b" type="a"/>'
    story = f'<story><include file="Parts\\One.xml"/>{agents}</story>'
    includes, prototypes = errors(write(tmp_path, story))
    assert includes.startswith("parts/two.xml, line 3: ")
    assert "parts/one.xml -> parts/two.xml -> parts/one.xml" in includes
    assert "a -> b -> a" in prototypes


def test_a_component_gives_actions_to_several_agents_and_prototypes_once(tmp_path):
    write(tmp_path, '<action name="wave"/>', "wave.xml")
    write(tmp_path, '<prototype name="p"/>', "p.xml")
    agents = "".join(
        f'<include file="p.xml"/><agent name="{n}"><include file="wave.xml"/></agent>' for n in "ab"
    )
    kinds = read(write(tmp_path, f"<story>{agents}</story>")).program.kinds
    assert {name: list(kind.actions) for name, kind in kinds.items()} == {
        "p": [],
        "a": ["wave"],
        "b": ["wave"],
    }


def test_nothing_outside_the_folder_is_read(tmp_path):
    secret = write(tmp_path, '<agent name="secret"/>', "secret.xml")
    write(tmp_path, "", "secret.wav")
    path = write(tmp_path, '<story><include file="link.xml"/></story>', "inside/story.xml")
    for suffix in (".xml", ".wav"):
        path.with_name("link").with_suffix(suffix).symlink_to(secret.with_suffix(suffix))
    assert "outside the story's folder" in errors(path)[0]
    plays = "".join(
        f"<audcommand>a play {name}</audcommand>" for name in ("link", "../secret.wav", "{@SELF}")
    )
    path.write_text(f'<agent name="a"><init>{plays}</init></agent>')
    assert (read(path).files, len(read(path).notes)) == (["story.xml"], 3)
    path.write_text(f'<!DOCTYPE story [<!ENTITY x SYSTEM "{secret.as_uri()}">]><story>&x;</story>')
    assert "entities are not expanded" in errors(path)[0]


def test_limits(tmp_path):
    assert "at most 2 MB" in errors(write(tmp_path, f"<story>{' ' * 2_000_000}</story>"))[0]
    for level in range(12):
        include = f'<include file="{level + 1}.xml"/>'
        write(tmp_path, f"<component>{include * 9}</component>", f"{level}.xml")
    write(tmp_path, "<component/>", "12.xml")
    many = errors(write(tmp_path, '<agent name="a"><include file="0.xml"/></agent>'))
    assert "at most 2000 includes" in many[0]
    many = errors(write(tmp_path, "<story>" + "<a></b>\n" * 10_000 + "</story>"))
    assert (len(many), many[-1]) == (21, "and perhaps more; mend these first")


def test_what_is_probably_a_slip_is_noted(tmp_path):
    story = """<agent name="a"><stateset><int name="ammo"/></stateset><action name="reload">
      <asl>amo = 30;</asl>
      <communicate signal="relaod"/>
      <gfxcommand>a set model Props.gun</gfxcommand></action></agent>"""
    unread, unheard, absent = read(write(tmp_path, story)).notes
    assert re.match(r"story.xml, line 2, agent a: amo is never read.*'ammo'", unread)
    assert re.match(r"story.xml, line 3, .*'reload'", unheard)
    assert "line 4, agent a: a box stands in, since there is no file such as Props/gun.glb" in absent


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("UTF-8", "windows-1252").replace("gallery:", "café:").encode("cp1252"),
        lambda text: re.sub(r"</?\w+| \w+=(?=\"[^1U])", lambda tag: tag[0].upper(), text).encode(),
    ],
)
def test_files_load_alike_as_people_save_them(tmp_path, save):
    (path := copy_gallery(tmp_path)).write_bytes(save(GALLERY.read_text()))
    assert read(path).program == read(GALLERY).program
    assert describe_file(str(path))[0] == "story: 3 agents, 1 prototype, 1 region"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return copy_gallery(tmp_path_factory.mktemp("damaged"))


@settings(max_examples=50)
@given(st.integers(0, len(GALLERY.read_text())), st.integers(0, 12), st.text('<>/"&{@}[]0 x-;', max_size=3))
def test_a_damaged_story_is_read_or_refused_with_a_line(scratch, start, length, put):
    text = GALLERY.read_text()
    scratch.write_text(text[:start] + put + text[start + length :])
    try:
        said = f"story.xml, line {read(scratch).program.kinds['carbine'].line}"
    except Refusal as refusal:
        said = str(refusal)
    assert re.match(r"[\w/]+\.xml, line \d+", said)


def test_check_says_what_it_understood():
    lines = describe_file(str(GALLERY))
    assert {
        "agent sentry, like maskable",
        "  hears: main.wand's trigger as fire, main.wand's button1.up as reload",
        "region Doorway: (2, 2.5, 2) m, around (-3, 1.25, -5)",
        "panel Gallery: Warnings, Rounds, Lantern, Reload",
        "stream 2 is main.wand",
        "files: story.xml, parts/maskable.xml",
    } <= set(lines)
