"""The folder that demonstrations are recorded into. It knows nothing of ROS."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path

from hand_retarget.audit.demonstration import audit_demonstration
from hand_retarget.audit.gates.result import Verdict
from hand_retarget.audit.run import AuditOptions
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.formats.bags.writing import BagRecorder
from hand_retarget.formats.demonstration import BAG, DISCARDED, NOTE, Note, next_folder, read_note, write_note
from hand_retarget.pipeline.workers import Background


class Collection:
    """One episode is recorded at a time. Finished ones are audited in another process, while the next is recorded."""

    def __init__(self, folder: Path, options: AuditOptions, least_free_gb: float) -> None:
        self.folder = folder
        self._options = options
        self._least_free_gb = least_free_gb
        self.bag: BagRecorder | None = None
        self.newest: Path | None = None
        """The episode that is being recorded, or else the last one."""
        self._judge = Background()
        self._audits: dict[Path, Future[Verdict]] = {}
        self._discarded: set[Path] = set()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(f"{folder}: cannot be made ({error.strerror}). Choose a writable folder.") from error
        if not os.access(folder, os.W_OK):
            raise ConfigError(f"{folder}: cannot be written. Choose a writable folder.")
        self.count = len(list(folder.glob(f"*/{NOTE}")))
        self.last_verdict = "none yet"

    @property
    def free_gb(self) -> float:
        """The space that is left on the disk."""
        return shutil.disk_usage(self.folder).free / 1e9

    def start(self, note: Note, kinds: Mapping[str, str]) -> str:
        """Begin an episode. Like the next two, it returns what was done, in words."""
        if self.free_gb < self._least_free_gb:
            raise ConfigError(f"Only {self.free_gb:.1f} GB are left on the disk. Free some space.")
        folder = next_folder(self.folder)
        write_note(folder, note)
        self.bag = BagRecorder(folder / BAG, kinds)
        self.newest = folder
        self.count = self.count + 1
        return f"Recording {folder.name}."

    def finish(self) -> str:
        """End the episode, and have it audited."""
        if not self.bag:
            raise InputError("No episode is being recorded.")
        folder = self._end("finished")
        self._audits[folder] = self._judge.submit(audit_demonstration, folder, self._options)
        return f"Finished {folder.name}."

    def reject(self, outcome: str) -> str:
        """Mark the newest episode as `failed` or `discarded`, and end it if it is being recorded."""
        folder = self._end(outcome)
        self.last_verdict = f"{folder.name} {outcome} by the operator"
        if outcome == "discarded":
            self._discarded.add(folder)
            self.newest = None
            self.count = self.count - 1
        return f"Marked {folder.name} as {outcome}."

    def flush(self) -> None:
        """Write what has been recorded. If that fails, or the disk is nearly full, the episode stays as cut short."""
        if bag := self.bag:
            self.bag = None
            bag.flush()
            if self.free_gb < self._least_free_gb:
                bag.close()
                raise ConfigError(f"Only {self.free_gb:.1f} GB are left on the disk. Free some space.")
            self.bag = bag

    def collect_verdicts(self) -> list[str]:
        """Return the verdicts that have come in, and move aside the discarded episodes that no audit is reading."""
        verdicts = []
        for folder in [folder for folder, audit in self._audits.items() if audit.done()]:
            audit = self._audits.pop(folder)
            reasons = [f"Its audit broke off: {audit.exception()}"] if audit.exception() else audit.result().reasons
            if folder not in self._discarded and read_note(folder).outcome == "finished":
                self.last_verdict = f"{folder.name} {'FAIL' if reasons else 'PASS'}"
                verdicts.append(" ".join([f"{self.last_verdict}.", *reasons]))
        for folder in self._discarded - self._audits.keys():
            (self.folder / DISCARDED).mkdir(exist_ok=True)
            folder.rename(self.folder / DISCARDED / folder.name)
            self._discarded.remove(folder)
        return verdicts

    def close(self) -> None:
        """An episode that was not finished stays marked as cut short. `export` audits what has not been audited."""
        self._judge.close()
        self._audits.clear()
        if self.bag:
            self.bag.close()
        self.collect_verdicts()

    def _end(self, outcome: str) -> Path:
        if not self.newest:
            raise InputError("There is no episode to mark.")
        if bag := self.bag:
            self.bag = None
            bag.close()
        write_note(self.newest, read_note(self.newest).model_copy(update={"outcome": outcome}))
        return self.newest
