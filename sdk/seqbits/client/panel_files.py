"""Exporting, importing and deleting whole panels."""

import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from seqbits.client.calls import Calls
from seqbits.client.panel import panel_version
from seqbits.errors import Conflict, InvalidInput
from seqbits.io.inputs import AnyFile, InputFile
from seqbits.panels import PanelImport, PanelVersion
from seqbits.v1 import panel_pb2 as pb
from seqbits.v1.common_pb2 import End

_PIECE_BYTES = 2**20


class PanelFileCalls(Calls):
    def export_panel(
        self, panel: str, file: str | os.PathLike[str], *, force: bool = False
    ) -> PanelVersion:
        """Write a panel's versions to a file, which appears whole or not at all. Gives the last."""
        target = Path(file)
        if target.exists() and not (force and target.is_file()):
            hint = "use --force to replace it" if target.is_file() else "name a file"
            raise Conflict(f"{target}: exists already; {hint}")
        try:
            scratch = tempfile.TemporaryDirectory(prefix=".seqbits-partial-", dir=target.parent)
        except OSError as error:
            raise InvalidInput(f"{target}: cannot be made ({error.strerror})") from None
        with scratch, Path(scratch.name, "panel").open("wb") as stream:
            version, pieces = self.exported_panel(panel)
            with closing(pieces):
                stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())  # The user may delete the panel next.
            Path(stream.name).rename(target)
        return version

    def exported_panel(self, panel: str) -> tuple[PanelVersion, Generator[bytes, None, None]]:
        """As `export_panel`, but gives the file's bytes a piece at a time."""
        request = pb.ExportPanelRequest(panel=panel)
        replies = self._connection.ask(request, pb.ExportPanelResponse)
        version = panel_version(next(replies).header)
        request.panel = version.label  # A retry must see the same version.
        return version, (reply.data for reply in replies)

    def import_panel(self, file: AnyFile, name: str | None = None) -> PanelImport:
        """Store the versions of an exported panel that are not there yet, perhaps as `name`."""
        source = InputFile.of(file)

        def requests() -> Iterator[pb.ImportPanelRequest]:
            yield pb.ImportPanelRequest(header=pb.ImportPanelRequest.Header(panel=name or ""))
            with source.open() as stream:
                for data in iter(partial(stream.read, _PIECE_BYTES), b""):
                    yield pb.ImportPanelRequest(data=data)
            yield pb.ImportPanelRequest(end=End())

        [reply] = self._connection.stream(requests, pb.ImportPanelResponse)
        done = reply.summary
        return PanelImport(panel_version(done.panel), done.versions, list(done.warnings))

    def delete_panel(self, panel: str) -> PanelVersion:
        """Delete a panel with all its versions, and give what was the latest. Needs `admin`."""
        request = pb.DeletePanelRequest(panel=panel)
        [reply] = self._connection.ask(request, pb.DeletePanelResponse)
        return panel_version(reply.panel)
