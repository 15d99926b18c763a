"""Parts of the suite as child processes, on Unix sockets in a private folder."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from seqbits.hosting.parts import LIBRARY_DEFAULTS

# A socket's path is at most about 100 bytes, and gRPC reads it as a URI.
_SUITS_SOCKETS = re.compile(r"[\w./-]{1,70}", re.ASCII)


class Children:
    """Each child exits when its standard input closes, so none outlives us, even after a kill."""

    def __init__(self) -> None:
        parent = None if _SUITS_SOCKETS.fullmatch(tempfile.gettempdir()) else "/tmp"
        self._private = tempfile.TemporaryDirectory(
            prefix="seqbits-", dir=parent, ignore_cleanup_errors=True
        )
        self.folder = Path(self._private.name)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def socket(self, part: str) -> Path:
        return self.folder / f"{part}.sock"

    def start(self, part: str, module: str, environment: Mapping[str, str]) -> None:
        own = {"SEQBITS_PARENT_FOLDER": str(self.folder)}
        self.processes[part] = subprocess.Popen(
            [sys.executable, "-P", "-m", "seqbits.hosting.launch", module],
            stdin=subprocess.PIPE,
            env={**LIBRARY_DEFAULTS, **os.environ, **environment, **own},
            # Ctrl-C then reaches the parent alone, which decides how they stop.
            start_new_session=True,
        )

    def close(self) -> None:
        for process in self.processes.values():
            process.kill()
            process.communicate()
        self.processes.clear()
        self._private.cleanup()


class OneOffServices(Children):
    """Private services for one client, as when a command has no `--server`. They need no token."""

    def __init__(self, home: Path | None = None) -> None:
        super().__init__()
        self._environment = {"SEQBITS_ONE_OFF": "true", "SEQBITS_LOG_LEVEL": "ERROR"}
        if home:
            self._environment["SEQBITS_HOME"] = str(home)

    def prepare(self, part: str) -> None:
        if part not in self.processes:
            socket = {"SEQBITS_SOCKET": str(self.socket(part))}
            self.start(part, f"seqbits_{part}", self._environment | socket)
