from collections import Counter

import pytest

from tests.support.story_files import send, tell


@pytest.fixture(autouse=True)
def no_faults(lab, request):
    yield
    assert lab.faults == [] or "fault" in request.node.name


def test_state_keeps_its_types_and_arrays_grow(lab, tmp_path):
    story = """<agent name="a"><stateset>
        <int name="n">7</int> <float name="x">1</float> <bool name="on">y</bool> <string name="s">7</string>
        <string name="names" array="y">Ann Lee, Bo</string> <int name="hits" size="2">5</int>
      </stateset><action name="go">
        <result state="n"><div>2</div><mult>1.5</mult></result>
        <result state="x"><div>4</div></result> <result state="on"><toggle/></result>
        <result state="s"><add>{@n}</add></result>
        <result state="names[3]"><set>@n</set></result> <result state="names"><remove>Bo</remove></result>
        <result state="hits[{@n} - 3]"><add>2</add></result> <result state="hits"><append>9</append></result>
      </action></agent>"""
    tell(lab, tmp_path, story)
    wanted = {"n": 4, "x": 0.25, "on": False, "s": "74", "names": ["Ann Lee", "", "4"], "hits": [5, 2, 9]}
    assert send(lab, "a", "go") == wanted


def test_names_are_made_at_run_time(lab, tmp_path):
    story = """<agent name="a"><stateset><int name="i">3</int><string name="who">b</string></stateset>
      <action name="go"><asl><![CDATA[
        buzz{@i}on = true;
        if (buzz3on && @buzz{@i}on) {@who}.count += b.count + 1;
        <communicate signal="step{@i}" target="{@who}"><arg name="by">{@i * 100}</arg></communicate>
      ]]></asl></action></agent>
      <agent name="b"><stateset><int name="count">5</int></stateset>
        <action name="step3"><result state="count"><add>{@ARGS.by}</add></result></action></agent>"""
    tell(lab, tmp_path, story)
    assert send(lab, "a", "go")["buzz3on"] is True
    assert lab.world.agent("b").state == {"count": 311}


def test_prototypes_delegates_and_agents_made_later(lab, tmp_path):
    story = """<prototype name="bell"><stateset><string name="log"/></stateset>
        <init><result state="log"><add>made </add></result></init>
        <action name="ring"><result state="log"><add>-ding{@channel}</add></result></action></prototype>
      <agent name="big" type="bell" delegate="ringer">
        <init><result state="log"><add>-big</add></result></init>
        <action name="ring"><inherited/><result state="log"><add>-dong</add></result></action></agent>
      <prototype name="echo"><stateset><int name="n"/></stateset>
        <action name="start"><result state="n"><add>1</add></result></action></prototype>
      <agent name="ringer"><action name="cast">
        <gfxcommand>system make echo{@ARGS.n} as echo</gfxcommand>
        <communicate signal="start" target="echo2"/></action></agent>"""
    tell(lab, tmp_path, story)
    assert send(lab, "big", "ring") == {"log": "made-big-ding1-dong", "channel": 1}
    send(lab, "big", "cast", n=2)
    assert lab.world.agent("echo2").state == {"n": 1}


def test_an_edited_init_runs_again_and_state_is_kept(lab, tmp_path):
    story = """<prototype name="p"/><agent name="a" prototype="p"><stateset><int name="n"/></stateset>
      <init><result state="n"><add>STEP</add></result></init></agent>"""
    counts = []
    for text in (story.replace("STEP", "1"), "\n" + story.replace("STEP", "1"), story.replace("STEP", "10")):
        tell(lab, tmp_path, text)
        counts.append(lab.world.agent("a").state["n"])
    assert counts == [1, 1, 11]


def test_triggers_reflexes_and_timers(lab, tmp_path):
    story = """<agent name="a"><stateset><int name="n"/><string name="log" array="y"/></stateset>
        <action name="count"><result state="n"><add>1</add></result></action>
        <timer name="beat" seconds="1" repeat="y" action="count"/>
        <timer name="later"><result state="log"><append>later</append></result></timer>
        <reflex><guard state="n"><ge>2</ge></guard>
          <stoptimer name="beat"/><starttimer name="later" seconds="{@n}"/>
          <communicate signal="enough" target="SYSTEM"/></reflex>
        <trigger source="SYSTEM" signal="enough"><result state="log"><append>cue</append></result></trigger>
        <trigger source="SYSTEM" signal="Trigger" action="count"><guard>n == 2</guard></trigger></agent>
      <agent name="b"><stateset><int name="changes"/></stateset>
        <reflex state="a.n"><result state="changes"><add>1</add></result></reflex></agent>"""
    tell(lab, tmp_path, story)
    lab.step(3)
    assert lab.world.agent("a").state == {"n": 2, "log": ["cue"]}
    lab.step(2)
    lab.click()
    lab.click()
    assert lab.world.agent("a").state == {"n": 3, "log": ["cue", "later"]}
    assert lab.world.agent("b").state == {"changes": 4}


def test_system_can_say_what_a_button_does(lab, tmp_path):
    story = """<agent name="SYSTEM">
        <action name="trigger"><communicate signal="fire" target="a"/></action></agent>
      <agent name="a"><stateset><string name="by" array="y"/></stateset>
        <init><gfxcommand>a set control 2@tracker.invalid:1</gfxcommand></init>
        <action name="fire"><result state="by"><append>{@ARGS.SOURCE}</append></result></action></agent>"""
    tell(lab, tmp_path, story)
    lab.click()
    assert lab.world.agent("a").state == {"by": ["SYSTEM"]}


def test_cases_and_transitions_are_drawn_by_weight(lab, tmp_path):
    story = """<agent name="a">
      <stateset><string name="cases" array="y"/><string name="ways" array="y"/></stateset>
      <init><asl><![CDATA[ for (i = 0; i < 300; i++) <communicate signal="go"/> ]]></asl></init>
      <action name="go">
        <case weight="3"><result state="cases"><append>often</append></result></case>
        <case><result state="cases"><append>seldom</append></result></case></action>
      <statemachine><state name="here"/>
        <transition signal="go" to="here" weight="3">
          <result state="ways"><append>often</append></result></transition>
        <transition signal="go" to="here"><result state="ways"><append>seldom</append></result></transition>
        <transition signal="go" to="here" weight="99"><guard>false</guard></transition>
      </statemachine></agent>"""
    tell(lab, tmp_path, story)
    for drawn in ("cases", "ways"):
        counts = Counter(lab.world.agent("a").state[drawn])
        assert counts.total() == 300
        assert 200 < counts["often"] < 250


def test_an_endless_loop_is_a_fault_with_its_line_and_the_rest_goes_on(lab, tmp_path):
    story = """<agent name="stuck"><init><asl>
        while (true) {}
      </asl></init></agent>
      <agent name="fine"><stateset><int name="n"/></stateset>
        <action name="go"><asl>n++;</asl></action></agent>"""
    tell(lab, tmp_path, story)
    assert send(lab, "fine", "go") == {"n": 1}
    assert "story.xml, line 2: agent stuck: it was stopped, for an endless loop" in lab.faults[0]
