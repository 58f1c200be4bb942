"""What users' programs rely on. `public_interface.txt` only ever grows: run this file to add to it."""

import dataclasses
import enum
import inspect
from pathlib import Path

import typer

import hand_retarget
from hand_retarget.cli.main import app
from hand_retarget.core.schema import Schema
from hand_retarget.ros.launching.arms import ARM_ARGUMENTS
from hand_retarget.ros.launching.body import BODY_ARGUMENTS
from hand_retarget.ros.launching.hands import ANY_HAND_ARGUMENTS, HAND_ARGUMENTS
from hand_retarget.ros.launching.replay import REPLAY_ARGUMENTS
from hand_retarget.ros.main import NODES

PROMISED = Path(__file__).with_name("public_interface.txt")
API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"
LAUNCHES = {
    "inspire": HAND_ARGUMENTS,
    "hand": ANY_HAND_ARGUMENTS,
    "replay": REPLAY_ARGUMENTS,
    "humanoid": BODY_ARGUMENTS,
    "arm": ARM_ARGUMENTS,
}


def arguments(function):
    """A place is part of the promise, unless the argument can only be named."""
    found = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    return [one.name if one.kind is one.KEYWORD_ONLY else f"{place}:{one.name}" for place, one in enumerate(found)]


def of_python(name, thing):
    if inspect.isfunction(thing):
        yield name, arguments(thing)
    elif issubclass(thing, enum.Enum):
        yield name, [f"{place}:{member.value}" for place, member in enumerate(thing)]
    elif issubclass(thing, Schema):
        yield name, list(thing.model_fields)
    elif dataclasses.is_dataclass(thing):
        yield name, [field.name for field in dataclasses.fields(thing)]
    elif not issubclass(thing, Exception):
        yield name, arguments(thing)
    for method, function in vars(thing).items() if inspect.isclass(thing) else ():
        if inspect.isfunction(function) and not method.startswith(("_", "model_")):
            yield f"{name}.{method}", arguments(function)


def of_command(name, command):
    yield name, [flag for one in command.params for flag in (*one.opts, *one.secondary_opts) if flag.startswith("-")]
    for word, inner in getattr(command, "commands", {}).items():
        yield from of_command(f"{name} {word}", inner)


def interface():
    found = dict(of_command("hand-retarget", typer.main.get_command(app)))
    for name in hand_retarget.__all__:
        found |= of_python(name, getattr(hand_retarget, name))
    return found | {f"{file}.launch.py": list(names) for file, names in LAUNCHES.items()} | {"nodes": list(NODES)}


def promised():
    lines = (line.partition(" =") for line in PROMISED.read_text().splitlines())
    return {name: parts.split() for name, _, parts in lines}


def test_nothing_that_was_promised_is_gone_and_nothing_new_is_unlisted():
    assert {name: set(parts) for name, parts in interface().items()} == {
        name: set(parts) for name, parts in promised().items()
    }


def test_the_manual_names_every_export():
    assert [name for name in hand_retarget.__all__ if f"`{name}" not in API_PAGE.read_text()] == []


if __name__ == "__main__":
    old = promised()
    new = interface()
    merged = {name: dict.fromkeys([*old.get(name, ()), *new.get(name, ())]) for name in old | new}
    PROMISED.write_text("".join(" ".join([name, "=", *parts]) + "\n" for name, parts in merged.items()))
