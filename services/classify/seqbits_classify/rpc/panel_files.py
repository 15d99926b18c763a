"""The methods of PanelService that export, import and delete whole panels."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import grpc

from seqbits.parameters.panel import OnPanel, PanelToChange
from seqbits.v1 import panel_pb2 as pb
from seqbits.v1.panel_pb2_grpc import PanelServiceServicer
from seqbits_classify.curation.deleting import delete
from seqbits_classify.curation.exporting import exported
from seqbits_classify.curation.importing import Importing
from seqbits_classify.disk import explained_if_full
from seqbits_classify.models.library import PanelLibrary
from seqbits_classify.panel import export_file
from seqbits_classify.panel.blocks import BLOCK_CODES
from seqbits_classify.rpc.wire import version_message
from seqbits_classify.store.spool import Spool
from seqbits_common.serving.access.callers import CALLER
from seqbits_common.serving.admission.capacity import Capacity
from seqbits_common.serving.admission.work import Work
from seqbits_common.serving.calls.upload import Upload

_BLOCK_MEMORY = 10 * BLOCK_CODES  # The bytes claimed for one block of sequence in all its forms.
_ROW_MEMORY = 2000  # The bytes claimed for each taxon, reference or sequence that is held.
_PIECE_BYTES = 2**20


class PanelFileServicer(PanelServiceServicer):
    def __init__(self, library: PanelLibrary, capacity: Capacity, spool_folder: Path) -> None:
        self._library = library
        self._store = library.store
        self._capacity = capacity
        self._spool_folder = spool_folder

    def ExportPanel(
        self, request: pb.ExportPanelRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.ExportPanelResponse]:
        last = self._library.version(OnPanel.checked({"panel": request.panel}))
        memory = _BLOCK_MEMORY + 2 * _ROW_MEMORY * last.reference_count

        def replies(work: Work) -> Iterator[pb.ExportPanelResponse]:
            yield pb.ExportPanelResponse(header=version_message(last))
            sent = 0
            for data in _in_pieces(export_file.encoded(exported(self._store, last))):
                yield pb.ExportPanelResponse(data=data)
                sent += len(data)
                work.report(f"Exported {sent >> 20:,} MiB", sent)

        with self._capacity.admit(context, memory=memory) as work:
            yield from work.with_progress(replies(work), pb.ExportPanelResponse)

    def ImportPanel(
        self, requests: Iterator[pb.ImportPanelRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.ImportPanelResponse]:
        upload, reply = Upload(requests), pb.ImportPanelResponse
        name = upload.header.panel and PanelToChange.checked({"panel": upload.header.panel}).panel

        def replies(work: Work, spool: Spool) -> Iterator[pb.ImportPanelResponse]:
            importing = Importing(self._store, name, spool)
            for _ in importing.receive(export_file.decoded(upload.messages("data"))):
                work.reserve(_BLOCK_MEMORY + _ROW_MEMORY * importing.rows)
                work.report("Checking the file")
            upload.finish()
            work.report("Storing")
            done = importing.commit(CALLER.get(), work.check)
            summary = reply.Summary(
                panel=version_message(done.latest), versions=done.versions, warnings=done.warnings
            )
            yield reply(summary=summary)

        with (
            self._capacity.admit(context, memory=_BLOCK_MEMORY) as work,
            explained_if_full(),
            closing(Spool(self._spool_folder)) as spool,
        ):
            yield from work.with_progress(replies(work, spool), reply)

    def DeletePanel(
        self, request: pb.DeletePanelRequest, context: grpc.ServicerContext
    ) -> pb.DeletePanelResponse:
        name = PanelToChange.checked({"panel": request.panel}).panel
        latest = delete(self._library, name, CALLER.get())
        return pb.DeletePanelResponse(panel=version_message(latest))


def _in_pieces(frames: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for frame in frames:
        held += frame
        while len(held) >= _PIECE_BYTES:
            yield bytes(held[:_PIECE_BYTES])
            del held[:_PIECE_BYTES]
    yield bytes(held)
