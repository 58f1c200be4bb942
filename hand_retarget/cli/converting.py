"""`hand-retarget dexycb`: choose the sequences, share them among the cores, and write the manifest."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import typer
from tqdm import tqdm

from hand_retarget.cli.outputs import exit_status
from hand_retarget.core.errors import ConfigError, InputError, ModelError, check_choice, unknown_choice
from hand_retarget.core.files import remove_drafts, write_table
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.dexycb.sequence import FRAMES, Label
from hand_retarget.grasp.dexycb import COLUMNS, PHYSICS_COLUMNS, Conversion, collection, convert, retargeter
from hand_retarget.pipeline.workers import Workers, each
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.sim.objects import convex_parts

_SEQUENCES_A_WORKER = 16


class Choice(NamedTuple):
    """Which sequences to take. An empty list is all."""

    subjects: Sequence[str]
    objects: Sequence[str]
    side: str | None
    shard: str | None


def convert_dexycb(conversion: Conversion, choice: Choice, workers: Workers) -> int:
    """Convert the chosen sequences, and return the exit status."""
    check_choice("frame", conversion.frame, FRAMES)
    check_choice("side", choice.side, SIDES, optional=True)
    check_choice("storage", conversion.storage, ("sqlite3", "mcap"), optional=True)
    part, parts = _shard(choice.shard)
    chosen = list(_chosen(conversion, choice).items())
    labels = dict(chosen[part % parts :: parts])
    manifest = conversion.output / ("manifest.csv" if choice.shard is None else f"manifest-{part}-of-{parts}.csv")
    if conversion.output.exists() and not conversion.output.is_dir():
        raise ConfigError(f"{conversion.output}: is a file. Give a folder as the output.")
    remove_drafts(conversion.output, [manifest, *(path for name in labels for path in conversion.results(name))])
    _prepare(conversion, set(filter(None, labels.values())))

    rows = []
    kept = 0
    outcomes = each(partial(convert, conversion), list(labels), workers, _SEQUENCES_A_WORKER)
    for row, was_there in tqdm(outcomes, total=len(labels), unit="sequence", disable=None):
        rows.append(row)
        kept += was_there
        if row["remarks"]:
            level = "error" if row["result"] == "failed" else "warning"
            tqdm.write(f"{level}: {row['sequence']}: {row['remarks']}", sys.stderr)
        if row["result"] == "not_held":
            tqdm.write(f"not held: {row['sequence']}: {row['reason']}", sys.stderr)
    write_table(manifest, COLUMNS + (PHYSICS_COLUMNS if conversion.physics else ()), rows)
    written = sum(row["result"] != "failed" for row in rows)
    done = sum(row["result"] == "done" for row in rows)
    counts = f"{written} of {len(rows)} sequences are in {conversion.output}, {kept} from an earlier run."
    typer.echo(f"{counts} See {manifest.name}.")
    if conversion.physics:
        typer.echo(f"{done} of them hold their object in simulation.")
    return exit_status(written, len(rows) - done)


def _shard(text: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text or "0/1")
    if match:
        part = int(match[1])
        parts = int(match[2])
        if parts > 0 and part <= parts:
            return part, parts
    raise ConfigError(f"--shard {text!r} is not I/N. Count I from 0 to N - 1, or from 1 to N.")


def _chosen(conversion: Conversion, choice: Choice) -> dict[str, Label | None]:
    """Return the labels by name. A sequence whose label cannot be read is kept, so that the manifest says why."""
    labels: dict[str, Label | None] = dict.fromkeys(collection(conversion.root).names)
    for name in labels:
        with contextlib.suppress(InputError):
            labels[name] = collection(conversion.root).label(name)
    subjects = _matching("subject", choice.subjects, {name.partition("/")[0] for name in labels})
    objects = _matching("object", choice.objects, {label.object for label in labels.values() if label})
    chosen = {
        name: label
        for name, label in labels.items()
        if name.partition("/")[0] in subjects
        if label is None or (label.object in objects and choice.side in (None, label.side))
    }
    if not chosen:
        raise ConfigError(f"None of the {len(labels)} sequences has that subject, object and side. Loosen the choice.")
    return chosen


def _matching(what: str, wanted: Sequence[str], names: set[str]) -> set[str]:
    """Return the names that are wanted: whole, by their number, or by their ending, as `3`, `subject-03` or `mug`."""
    found = set()
    words = [word.strip().lower() for given in wanted for word in given.split(",")]
    for word in words:
        pattern = rf"0*{int(word)}_.*|.*-0*{int(word)}" if word.isdecimal() else rf"(\d+[-_])?{re.escape(word)}"
        matches = {name for name in names if re.fullmatch(pattern, name.lower())}
        if not matches:
            raise ConfigError(unknown_choice(what, word, sorted(names)))
        found |= matches
    return found or names


def _prepare(conversion: Conversion, labels: set[Label]) -> None:
    """Fill the caches once, and meet a bad option now. A bad mesh is left for its sequences to report."""
    hands = [retargeter(conversion.arguments, side) for side in {label.side for label in labels}]
    if not (conversion.uses_object and any(hand.takes_objects for hand in hands)):
        return
    names = sorted({label.object for label in labels})
    for name in tqdm(names, "Meshes", unit="object", disable=None, delay=1.0, leave=False):
        with contextlib.suppress(InputError, ModelError):
            _fill_caches(conversion, name)


def _fill_caches(conversion: Conversion, object_name: str) -> None:
    file = conversion.mesh(object_name)
    if file is None:
        return
    mesh = load_object(file)
    _ = mesh.grid
    if conversion.physics:
        convex_parts(mesh)
