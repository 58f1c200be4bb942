"""Hands the page's secret address to the operator, and to nobody else.

Anybody can read /rosout, and `ros2 launch` copies a process's standard output and error to its log files.
"""

from __future__ import annotations

import contextlib
import os
import tempfile

from hand_retarget.core.errors import ConfigError


class Invitation:
    """The address in a file that only this user can read, until it is closed."""

    def __init__(self, url: str) -> None:
        self._url = url
        try:
            self._file = tempfile.NamedTemporaryFile("w", prefix="webxr-", suffix=".txt")  # noqa: SIM115
            print(url, file=self._file, flush=True)
        except OSError as error:
            raise ConfigError(f"Cannot save the page's address ({error}). Set TMPDIR to a folder.") from error
        self.path = self._file.name

    def show(self) -> None:
        """Write the address straight to the terminal, if the process has one."""
        with contextlib.suppress(OSError), open(os.open(os.ctermid(), os.O_WRONLY), "w") as terminal:
            print(f"\n    Open {self._url} in the headset's browser.\n", file=terminal)

    def close(self) -> None:
        """Remove the file."""
        with contextlib.suppress(FileNotFoundError):
            self._file.close()
