"""Says what was understood of a story in XML."""

from collections.abc import Iterator
from pathlib import Path

from cyclorama import World
from cyclorama._story_files import read_story
from cyclorama_cli.room.wording import counted, point
from cyclorama_cli.terminal import plain
from cyclorama_core.stories.program import Kind, Program, Role, Trigger
from cyclorama_core.stories.xml.loading import LoadedStory


def describe_story(path: Path) -> list[str]:
    story = read_story(World(), path.absolute(), {}, {})
    return [plain(line) for line in (*_cast(story.program), *_rest(story))]


def _cast(program: Program) -> Iterator[str]:
    sorts = {name: _sort(program.agents.get(name)) for name in program.kinds}
    counts = ((list(sorts.values()).count(sort), sort) for sort in ("agent", "prototype", "region"))
    yield "story: " + ", ".join(counted(count, sort) for count, sort in counts if count or sort == "agent")
    for name, kind in program.kinds.items():
        if sorts[name] == "region":
            box = program.agents[name].attributes
            yield f"region {name}: {point(box['size'])} m, around {point(box['position'])}"
        elif sorts[name] != "panel":
            like = f", like {' and '.join(kind.prototypes)}" * bool(kind.prototypes)
            yield f"{sorts[name]} {name}{like}" + f", which delegates to {kind.delegate}" * bool(
                kind.delegate
            )
        if sorts[name] != "panel":
            yield from (f"  {label}: {', '.join(items)}" for label, items in _parts(kind).items() if items)


def _sort(role: Role | None) -> str:
    if role is None:
        return "prototype"
    return "region" if "region" in role.attributes else "panel" if "control" in role.attributes else "agent"


def _parts(kind: Kind) -> dict[str, list[str]]:
    actions = {name: action for name, action in kind.actions.items() if not action.private}
    return {
        "state": [f"{name} = {repr(variable.value)[:60]}" for name, variable in kind.state.items()],
        "actions": [f"{name} ({counted(len(action.cases), 'case')})" for name, action in actions.items()],
        "hears": [_heard(each) + f" as {each.action}" * (each.action in actions) for each in kind.triggers],
        "reflexes": [f"line {each.line}" for each in kind.reflexes],
        "timers": [f"{'every' if each.repeats else 'after'} {each.seconds:g} s" for each in kind.timers],
        "transitions": [f"{'|'.join(each.sources) or 'any'} to {each.target}" for each in kind.transitions],
    }


def _heard(trigger: Trigger) -> str:
    if trigger.entity == "":
        return f"the cue {trigger.signal}"
    return f"{trigger.entity}'s {trigger.signal}" if trigger.entity else trigger.signal


def _rest(story: LoadedStory) -> Iterator[str]:
    panels: dict[str, list[str]] = {}
    for name, role in story.program.agents.items():
        if control := role.attributes.get("control"):
            panels.setdefault(role.attributes.get("parent", name), []).append(control["label"])
    yield from (f"panel {title}: {', '.join(labels)}" for title, *labels in panels.values())
    yield from (f"stream {number} is {source}" for number, source in story.streams.items())
    for name, fixture, _, first in story.devices:
        yield f"device {name} is the fixture {fixture}, with channels from {int(first != 0)}"
    for name, script in story.scripts.items():
        yield f"DMX script {name}: {counted(len(script.steps), 'step')} in {script.seconds:g} s"
    yield f"files: {', '.join(story.files)}"
    yield from (f"note: {note}" for note in story.notes)
