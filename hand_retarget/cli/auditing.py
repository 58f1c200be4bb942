"""`hand-retarget audit`: one episode's verdict, or a folder's."""

from __future__ import annotations

import contextlib
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import typer
from tqdm import tqdm

from hand_retarget.audit.findings import episode_name
from hand_retarget.audit.gates.result import UNREADABLE, Verdict, not_computed
from hand_retarget.audit.reports.outputs import PAGE, REPORT, report_folder, withdraw, withdraw_all, withdraw_summary
from hand_retarget.audit.reports.report import timed_reasons
from hand_retarget.audit.reports.summary import Entry, write_summary
from hand_retarget.audit.run import AuditOptions, audit_file
from hand_retarget.core.errors import BAD_INPUT, ConfigError, InputError, RetargetError
from hand_retarget.core.files import inside
from hand_retarget.formats.bags.summary import BAG, is_bag
from hand_retarget.formats.demonstration import AUDIT, is_demonstration, read_note
from hand_retarget.formats.manifest import MANIFEST, read_manifest
from hand_retarget.formats.reading import is_recorded
from hand_retarget.pipeline.workers import Workers, each

_EPISODES_A_WORKER = 4


class _Job(NamedTuple):
    """An episode, whose reports go into the folder `name` of `parent`."""

    path: Path
    parent: Path
    name: str


def audit_all(source: Path, output: Path | None, options: AuditOptions, workers: Workers) -> int:
    """Audit the input, and return the exit status. Without `output`, a demonstration's reports go into its folder."""
    folder = inside(source, AUDIT) if is_demonstration(source) and not output else report_folder(source, output)
    withdraw_all(source, folder)
    if not source.exists():
        raise InputError(f"{source}: does not exist. Give a motion file, a bag, or a folder of them.")
    _check_output(folder)
    if _is_a_pipelines_folder(source):
        source /= MANIFEST
    if source.is_dir() and not is_recorded(source):
        jobs = _jobs(_episodes_in(source), folder, is_chosen=output is not None)
        return _audit_folder(episode_name(source), jobs, folder, options, workers)
    verdict = audit_file(source, folder, options)
    counts = Counter(gate.outcome.replace("_", " ") for gate in verdict.gates)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    head = f"{'PASS' if verdict.passed else 'FAIL'} {source}: of its gates, {tally}. See {folder / REPORT}"
    typer.echo("\n  ".join([head, *timed_reasons(verdict)]))
    return int(not verdict.passed)


def _is_a_pipelines_folder(source: Path) -> bool:
    """Return whether a folder has a manifest of stages that wrote a motion."""
    if not (source / MANIFEST).is_file():
        return False
    _, stages = read_manifest(source / MANIFEST, source)
    return any("output" in stage for stage in stages)


def _episodes_in(folder: Path) -> list[Path]:
    """Return the motion files, bags and demonstrations in a folder. The audit node keeps each bag one level down."""
    paths = []
    for entry in sorted(folder.glob("[!.]*")):
        if entry.suffix.lower() == ".npz" or is_recorded(entry):
            paths.append(entry)
        elif is_bag(entry / BAG):
            paths.append(entry / BAG)
    if not paths:
        raise InputError(
            f"{folder}: holds no motion file, bag or demonstration. Give the folder that they are directly in."
        )
    return paths


def _jobs(paths: list[Path], output: Path, is_chosen: bool) -> list[_Job]:
    names = [Path(episode_name(path)) for path in paths]
    stems = Counter(name.stem for name in names)
    jobs = []
    for path, name in zip(paths, names, strict=True):
        if is_demonstration(path) and not is_chosen:
            jobs.append(_Job(path, path, AUDIT))
        else:
            jobs.append(_Job(path, output, name.stem if stems[name.stem] == 1 else f"{name}_audit"))
    return jobs


def _audit_folder(name: str, jobs: list[_Job], output: Path, options: AuditOptions, workers: Workers) -> int:
    folders = [job.parent / job.name for job in jobs]
    for folder in folders:
        if not folder.is_symlink():  # That episode is refused in its turn, and the others go on.
            withdraw(folder)
    for folder in folders:
        _check_output(folder)
    entries = []
    audited = each(partial(_audit_one, options), jobs, workers, _EPISODES_A_WORKER)
    for entry in tqdm(audited, total=len(jobs), disable=None):
        entries.append(entry)
        if not entry.verdict.passed:
            tqdm.write("\n  ".join([f"FAIL {entry.path}", *timed_reasons(entry.verdict)]))
    try:
        write_summary(output, name, entries)
    except BaseException:
        withdraw_summary(output)
        raise
    passed = sum(entry.verdict.passed for entry in entries)
    typer.echo(f"{passed} of {len(entries)} episodes pass. See {output / PAGE}")
    is_all_bad = all(entry.is_unreadable for entry in entries)
    return BAD_INPUT if is_all_bad else int(passed < len(entries))


def _audit_one(options: AuditOptions, job: _Job) -> Entry:
    if options.unrefined:
        options = replace(options, unrefined=options.unrefined / job.path.name)
    try:
        verdict = audit_file(job.path, inside(job.parent, job.name), options)
    except RetargetError as error:
        verdict = Verdict([not_computed(UNREADABLE, str(error))])
    return Entry(job.path, episode_name(job.path), _task_of(job.path), job.parent / job.name, verdict)


def _task_of(path: Path) -> str:
    """Only a demonstration has a task. If its note is damaged, its verdict says so."""
    with contextlib.suppress(RetargetError):
        return read_note(path).task
    return ""


def _check_output(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or is_bag(folder)):
        raise ConfigError(f"{folder}: is a file or a bag. Give another folder for the reports.")
