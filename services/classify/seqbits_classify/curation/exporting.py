"""Writing a panel, with all its versions, as the frames of an export file."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from seqbits_classify.panel.blocks import pack_block
from seqbits_classify.panel.contents import Contents, Version
from seqbits_classify.panel.export_file import Frame, FrameKind, block_frame
from seqbits_classify.store.panels import PanelStore

_ROWS_PER_FRAME = 2000
_VERSION_FIELDS = ("panel", "digest", "model_name", "choices", "note")

_Rows = Mapping[Any, tuple[Any, ...]]


def exported(store: PanelStore, last: Version) -> Iterator[Frame]:
    """The versions up to `last`. Reading checks every digest, so no damage is passed on."""
    sent: set[str] = set()
    before: tuple[_Rows, _Rows] = {}, {}
    with store.reading() as reader:
        for version in reader.history(last):
            contents = reader.contents(version)
            unsent = {r.sequence.digest: r for r in contents.references}
            unsent = {digest: r for digest, r in unsent.items() if digest not in sent}
            sent.update(unsent)
            for blocks in reader.codes(list(unsent.values())):
                yield from (block_frame(pack_block(codes)) for codes in blocks)
                yield Frame(FrameKind.SEQUENCE)
            after = _rows(contents)
            yield from _changes(FrameKind.TAXA, before[0], after[0])
            yield from _changes(FrameKind.REFERENCES, before[1], after[1])
            fields = {name: getattr(version, name) for name in _VERSION_FIELDS}
            yield _json_frame(
                FrameKind.VERSION, fields | {"created_at": version.created_at.isoformat()}
            )
            before = after


def _rows(contents: Contents) -> tuple[_Rows, _Rows]:
    return (
        {taxon.taxid: taxon[1:] for taxon in contents.taxonomy.taxa},
        {name: (taxid, sequence.digest) for name, taxid, sequence in contents.references},
    )


def _changes(kind: FrameKind, before: _Rows, after: _Rows) -> Iterator[Frame]:
    keys = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
    for start in range(0, len(keys), _ROWS_PER_FRAME):
        rows = [(key, after.get(key)) for key in keys[start : start + _ROWS_PER_FRAME]]
        yield _json_frame(kind, rows)


def _json_frame(kind: FrameKind, value: object) -> Frame:
    return Frame(kind, json.dumps(value, separators=(",", ":")).encode())
