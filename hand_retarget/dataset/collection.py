"""The folder that demonstrations are recorded into. It knows nothing of ROS."""

from __future__ import annotations

import os
import shutil
from concurrent.futures import Future
from pathlib import Path

from hand_retarget.audit.demonstration import audit_demonstration
from hand_retarget.audit.gates.result import Verdict
from hand_retarget.audit.run import AuditOptions
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.files import inside
from hand_retarget.formats.bags.summary import NOTE
from hand_retarget.formats.demonstration import DISCARDED, Note, next_folder, read_note, write_note
from hand_retarget.pipeline.workers import Background


class Collection:
    """Numbers the episodes and notes their outcomes. Finished ones are audited in another process.

    Args:
        folder: It may hold earlier episodes.
        options: How they are audited.
        least_free_gb: Nothing is recorded on a disk with less space than this.

    Attributes:
        count: How many episodes the folder has, without the discarded ones.
        last_verdict: The latest verdict, in words.
    """

    def __init__(self, folder: Path, options: AuditOptions, least_free_gb: float) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(f"{folder}: cannot be made ({error.strerror}). Choose a writable folder.") from error
        if not os.access(folder, os.W_OK):
            raise ConfigError(f"{folder}: cannot be written. Choose a writable folder.")
        self.count = len(list(folder.glob(f"*/{NOTE}")))
        self.last_verdict = "none yet"
        self._folder = folder
        self._options = options
        self._least_free_gb = least_free_gb
        self._newest: Path | None = None
        self._judge = Background()
        self._audits: dict[Path, Future[Verdict]] = {}
        self._discarded: set[Path] = set()

    @property
    def free_gb(self) -> float:
        """The space that is left on the disk."""
        return shutil.disk_usage(self._folder).free / 1e9

    def check_space(self) -> None:
        """Raise if the disk is nearly full."""
        if self.free_gb < self._least_free_gb:
            raise ConfigError(f"Only {self.free_gb:.1f} GB are left on the disk. Free some space.")

    def add(self, note: Note) -> Path:
        """Make a new episode's folder, and return it. It counts as cut short until it is given another outcome."""
        self.check_space()
        folder = next_folder(self._folder)
        write_note(folder, note)
        self._newest = folder
        self.count += 1
        return folder

    def finish(self) -> Path:
        """Mark the newest episode as finished, have it audited, and return its folder. Its bag must be closed."""
        folder = self._mark("finished")
        self._audits[folder] = self._judge.submit(audit_demonstration, folder, self._options)
        return folder

    def reject(self, outcome: str) -> Path:
        """Mark the newest episode as `failed` or `discarded`, and return its folder."""
        folder = self._mark(outcome)
        self.last_verdict = f"{folder.name} {outcome} by the operator"
        if outcome == "discarded":
            self._discarded.add(folder)
            self._newest = None
            self.count -= 1
        return folder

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
            aside = inside(self._folder, DISCARDED)
            aside.mkdir(exist_ok=True)
            folder.rename(aside / folder.name)
            self._discarded.remove(folder)
        return verdicts

    def close(self) -> None:
        """Give up the audits that are not done. `export` audits what has not been audited."""
        self._judge.close()
        self._audits.clear()
        self.collect_verdicts()

    def _mark(self, outcome: str) -> Path:
        if not self._newest:
            raise InputError("There is no episode to mark.")
        write_note(self._newest, read_note(self._newest).model_copy(update={"outcome": outcome}))
        return self._newest
