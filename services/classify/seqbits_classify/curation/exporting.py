"""Writing a panel, with all its versions, as the frames of an export file."""

import json
from collections.abc import Iterator

from seqbits_classify.panel.blocks import pack_block
from seqbits_classify.panel.contents import Version, changed_rows
from seqbits_classify.panel.export_file import Frame, FrameKind, block_frame
from seqbits_classify.store.panels import PanelStore

_ROWS_PER_FRAME = 2000
_VERSION_FIELDS = ("panel", "digest", "model_name", "choices", "note")


def exported(store: PanelStore, last: Version) -> Iterator[Frame]:
    """The versions up to `last`. Reading checks every digest, so no damage is passed on."""
    sent: set[str] = set()
    before = None
    with store.reading() as reader:
        for version in reader.history(last):
            contents = reader.contents(version)
            unsent = {r.sequence.digest: r for r in contents.references}
            unsent = {digest: r for digest, r in unsent.items() if digest not in sent}
            sent.update(unsent)
            for blocks in reader.codes(list(unsent.values())):
                yield from (block_frame(pack_block(codes)) for codes in blocks)
                yield Frame(FrameKind.SEQUENCE)
            kinds = FrameKind.TAXA, FrameKind.REFERENCES
            for kind, changes in zip(kinds, changed_rows(before, contents), strict=True):
                rows = list(changes.items())
                for start in range(0, len(rows), _ROWS_PER_FRAME):
                    yield _json_frame(kind, rows[start : start + _ROWS_PER_FRAME])
            fields = {name: getattr(version, name) for name in _VERSION_FIELDS}
            yield _json_frame(
                FrameKind.VERSION, fields | {"created_at": version.created_at.isoformat()}
            )
            before = contents


def _json_frame(kind: FrameKind, value: object) -> Frame:
    return Frame(kind, json.dumps(value, separators=(",", ":")).encode())
