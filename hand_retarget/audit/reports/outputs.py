"""The names of an audit's files, and the removal of an earlier audit's.

A stale verdict is worse than none: a script would train on the episodes of an old `passing.txt`. So every audit begins
by withdrawing the old results. This module imports little, so that this happens before anything slow.
"""

from __future__ import annotations

import csv
import io
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.files import inside, write_json
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.bags.summary import NOTE
from hand_retarget.formats.manifest import MANIFEST

QUALITY = "case_quality_audit.json"
STRICT = "strict_hand_object_audit.json"
VISUAL = "visual_qa_report.json"
REPORT = "report.html"
VIDEO = "video.mp4"
STRIP = "review_strip.png"
PAGE = "summary.html"
TABLE = "summary.csv"
PASSING = "passing.txt"
HANDS = "hand_folders"
"""The entry of a verdict that lists the subfolders with each hand's own reports."""
_TABLE_START = "episode,verdict,"


def report_folder(source: Path, output: Path | None) -> Path:
    """Return `output`, or else the input's name with `_audit`."""
    if output:
        return output
    whole = Path(os.path.abspath(source))
    was_folder = not os.path.exists(whole) and os.path.isdir(f"{whole}_audit")
    name = whole.name if os.path.isdir(whole) or was_folder else whole.stem
    return inside(whole.parent, f"{name}_audit")


def withdraw(folder: Path) -> None:
    """Remove an episode's reports with those of its hands, and the audit's stage from the manifest beside them.

    The manifest's other stages stay. Files with common names, such as `video.mp4`, go only if an audit has been there.
    """
    for side in _hands_in(folder):
        if not os.path.islink(folder / side):
            withdraw(folder / side)
    manifest = _manifest_in(folder)
    is_listed = any(map(_is_audit, manifest.get("stages", ())))
    if is_listed or any(os.path.isfile(folder / name) for name in (QUALITY, STRICT, VISUAL)):
        _remove(folder, (REPORT, QUALITY, STRICT, VISUAL, VIDEO, STRIP))
    if is_listed:
        write_json(folder / MANIFEST, manifest | {"stages": [one for one in manifest["stages"] if not _is_audit(one)]})


def withdraw_summary(folder: Path) -> None:
    """Remove a folder audit's list of passing episodes and its summaries."""
    if os.path.isfile(folder / PASSING) or _text(folder / TABLE).startswith(_TABLE_START):
        _remove(folder, (PASSING, TABLE, PAGE))


def withdraw_all(source: Path, output: Path) -> None:
    """Remove every result that an audit of `source` into `output` replaces, even if `source` is gone.

    A subfolder's reports are withdrawn if the old summary lists them, or if they are of an episode in `source`. Other
    subfolders may hold unrelated audits, and are left alone. So is whatever a symbolic link leads to.
    """
    table = _text(output / TABLE)
    rows = csv.reader(io.StringIO(table if table.startswith(_TABLE_START) else ""))
    names = {name for row in rows if row for name in (row[0], row[0].removeprefix("'"))}
    listed = {folder for name in names for folder in (Path(name).stem, f"{name}_audit")}
    withdraw_summary(output)
    withdraw(output)
    if not os.path.isdir(output):
        return
    for folder in output.glob("*/"):
        if folder.is_symlink():
            continue
        if folder.name in listed or os.path.realpath(source) in _input_folders(folder):
            withdraw(folder)


def _hands_in(folder: Path) -> list[str]:
    """Return which subfolders hold reports of a hand. Outside a demonstration, `left` may be another episode's."""
    if os.path.isfile(folder.parent / NOTE):
        return list(SIDES)
    listed = _json_in(folder / QUALITY).get(HANDS)
    return [side for side in SIDES if isinstance(listed, list) and side in listed]


def _input_folders(folder: Path) -> list[str]:
    inputs = [stage.get("input") for stage in _manifest_in(folder).get("stages", ()) if _is_audit(stage)]
    paths = [str(one.get("path")) for one in inputs if isinstance(one, dict)]
    return [os.path.dirname(os.path.normpath(os.path.join(os.path.realpath(folder), path))) for path in paths]


def _is_audit(stage: object) -> bool:
    return isinstance(stage, dict) and stage.get("name") == "audit"


def _manifest_in(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest. A damaged one states no verdict, and is refused by whatever needs to read it."""
    content = _json_in(folder / MANIFEST)
    return content if isinstance(content.get("stages"), list) else {}


def _json_in(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(_text(file))
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace") if os.path.isfile(file) else ""
    except OSError as error:
        raise ConfigError(f"{file}: cannot be read ({error.strerror}). Give another folder for the reports.") from error


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        file = folder / name
        try:
            if os.path.isfile(file):
                file.unlink()
        except OSError as error:
            raise ConfigError(
                f"{file}: is of an earlier audit, and cannot be removed ({error.strerror}). Do not trust it. Remove "
                "it, or give a writable folder."
            ) from error
