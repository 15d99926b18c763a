"""What both servicers need to turn messages into domain values, and back."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import TypeVar

from seqbits.errors import Conflict
from seqbits.parameters.panel import OnPanel
from seqbits.taxa import Taxon
from seqbits.v1 import panel_pb2
from seqbits.wire.columns import to_row
from seqbits_classify.panel.contents import Version

T = TypeVar("T")
P = TypeVar("P", bound=OnPanel)


def version_message(version: Version) -> panel_pb2.PanelVersion:
    message = panel_pb2.PanelVersion(
        name=version.panel,
        version=version.number,
        digest=version.digest,
        model=dict(panel_pb2.Model.items()).get(
            f"MODEL_{version.model_name.upper()}", panel_pb2.MODEL_UNSPECIFIED
        ),
        constants=[
            panel_pb2.PanelVersion.Constant(name=name, value=json.dumps(value))
            for name, value in _choices(version).items()
        ],
        note=version.note,
        references=version.reference_count,
        bases=version.bases,
    )
    message.create_time.FromDatetime(version.created_at)
    return message


def _choices(version: Version) -> dict[str, object]:
    """Any panel can at least be listed, even one that this release cannot use."""
    with suppress(Conflict, LookupError, ValueError):
        return asdict(version.model)
    return {}


def taxon_message(taxon: Taxon) -> panel_pb2.Taxon:
    return to_row(panel_pb2.Taxon, taxon)


def pinned(parameters: P, version: Version, **resolved: object) -> P:
    """The parameters with this version's label and digest, so that a replay uses the same panel."""
    update = {"panel": version.label, "panel_digest": version.digest, **resolved}
    return parameters.model_copy(update=update)


def in_batches(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch
