"""`hand-retarget audit`: one episode's verdict, or a folder's."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import typer
from tqdm import tqdm

from hand_retarget.audit.demonstration import audit_demonstration
from hand_retarget.audit.gates.result import UNREADABLE, Verdict, not_computed
from hand_retarget.audit.reports.outputs import PAGE, REPORT, report_folder, withdraw, withdraw_all, withdraw_summary
from hand_retarget.audit.reports.summary import Entry, write_summary
from hand_retarget.audit.run import AuditOptions, audit_file
from hand_retarget.core.errors import BAD_INPUT, ConfigError, InputError, RetargetError
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.demonstration import AUDIT, is_demonstration
from hand_retarget.formats.manifest import MANIFEST, read_manifest
from hand_retarget.pipeline.workers import Workers, each

_EPISODES_A_WORKER = 4


def audit_all(source: Path, output: Path | None, options: AuditOptions, workers: Workers) -> int:
    """Audit the input, and return the exit status."""
    demonstrations = [path for path in (source, *sorted(source.glob("*/"))) if is_demonstration(path)]
    if demonstrations:
        if output:
            raise ConfigError("A recorded episode's reports go into its own folder. Leave --output out.")
        return _audit_demonstrations(demonstrations, options, workers)
    output = report_folder(source, output)
    withdraw_all(source, output)
    if not source.exists():
        raise InputError(f"{source}: does not exist. Give a motion file, a bag, or a folder of them.")
    _check_output(output)
    if _is_a_pipelines_folder(source):
        source /= MANIFEST
    if source.is_dir() and not is_bag(source):
        return _audit_folder(source, output, options, workers)
    verdict = audit_file(source, output, options)
    counts = Counter(gate.outcome.replace("_", " ") for gate in verdict.gates)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    head = f"{'PASS' if verdict.passed else 'FAIL'} {source}: of its gates, {tally}. See {output / REPORT}"
    typer.echo("\n  ".join([head, *verdict.reasons]))
    return int(not verdict.passed)


def _is_a_pipelines_folder(source: Path) -> bool:
    """Return whether a folder has a manifest of stages that wrote a motion."""
    if not (source / MANIFEST).is_file():
        return False
    _, stages = read_manifest(source / MANIFEST, source)
    return any("output" in stage for stage in stages)


def _audit_demonstrations(folders: list[Path], options: AuditOptions, workers: Workers) -> int:
    verdicts = each(partial(audit_demonstration, options=options), folders, workers, _EPISODES_A_WORKER)
    passed = 0
    for folder, verdict in zip(folders, verdicts, strict=True):
        head = f"{'PASS' if verdict.passed else 'FAIL'} {folder}. See {folder / AUDIT}"
        typer.echo("\n  ".join([head, *verdict.reasons]))
        if verdict.passed:
            passed += 1
    return int(passed < len(folders))


def _audit_folder(source: Path, output: Path, options: AuditOptions, workers: Workers) -> int:
    shown = sorted(path for path in source.iterdir() if not path.name.startswith("."))
    paths = [path for path in shown if path.suffix.lower() == ".npz" or is_bag(path)]
    if not paths:
        raise InputError(f"{source}: holds no motion file or bag. Give the folder that they are directly in.")
    stems = Counter(path.stem for path in paths)
    jobs = [(path, output / (path.stem if stems[path.stem] == 1 else f"{path.name}_audit")) for path in paths]
    for _, folder in jobs:
        withdraw(folder)
    for _, folder in jobs:
        _check_output(folder)
    entries = []
    for entry in tqdm(
        each(partial(_audit_one, options), jobs, workers, _EPISODES_A_WORKER), total=len(jobs), disable=None
    ):
        entries.append(entry)
        if not entry.verdict.passed:
            tqdm.write("\n  ".join([f"FAIL {entry.path}", *entry.verdict.reasons]))
    try:
        write_summary(output, entries)
    except BaseException:
        withdraw_summary(output)
        raise
    passed = sum(entry.verdict.passed for entry in entries)
    typer.echo(f"{passed} of {len(entries)} episodes pass. See {output / PAGE}")
    is_all_bad = all(entry.verdict.gates[0].name == UNREADABLE for entry in entries)
    return BAD_INPUT if is_all_bad else int(passed < len(entries))


def _audit_one(options: AuditOptions, job: tuple[Path, Path]) -> Entry:
    path, folder = job
    if options.unrefined:
        options = replace(options, unrefined=options.unrefined / path.name)
    try:
        return Entry(path, folder.name, audit_file(path, folder, options))
    except RetargetError as error:
        return Entry(path, folder.name, Verdict([not_computed(UNREADABLE, str(error))]))


def _check_output(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or is_bag(folder)):
        raise ConfigError(f"{folder}: is a file or a bag. Give another folder for the reports.")
