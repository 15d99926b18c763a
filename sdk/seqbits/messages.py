"""Parameters and sequence as protobuf messages, and back."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from seqbits.errors import InvalidInput
from seqbits.parameters import Parameters
from seqbits.sequences import Chunk
from seqbits.texts import Texts, offsets_of
from seqbits.v1.common_pb2 import Sequence, SequenceChunk
from seqbits.validation import validated

M = TypeVar("M", bound=Message)
P = TypeVar("P", bound=Parameters)


def to_message(parameters: Parameters, kind: type[M]) -> M:
    """Copy the fields that the message has too. `"both"` becomes `DIRECTION_BOTH`."""
    return kind(**_for_message(parameters.model_dump(exclude_none=True), kind.DESCRIPTOR))


def from_message(kind: type[P], message: Message) -> P:
    """Validate a message. Fields that it leaves unset take their defaults."""
    return kind.checked(_for_model(message))


def chunk_message(chunk: Chunk, *, names: bool = True, qualities: bool = False) -> SequenceChunk:
    return SequenceChunk(
        bases=chunk.bases,
        starts=chunk.starts.tolist(),
        names=chunk.names if names else None,
        qualities=chunk.qualities if qualities else b"",
    )


def chunk_of(message: SequenceChunk, field: str) -> Chunk:
    """Unpack a message, and check that its columns agree with each other."""
    bases, qualities = message.bases, message.qualities
    starts = np.array(message.starts, np.int64)
    if np.any(np.diff(starts, prepend=0, append=len(bases)) < 0):
        raise InvalidInput("offsets must be in order and within `bases`", f"{field}.starts")
    if len(message.names) not in (0, len(starts)):
        raise InvalidInput("there must be one for each start, or none", f"{field}.names")
    if len(qualities) not in (0, len(bases)):
        raise InvalidInput("there must be one for each base, or none", f"{field}.qualities")
    return Chunk(bases, Texts.of(message.names), qualities, starts)


def chunks_of(sequences: Iterable[Sequence], field: str) -> list[Chunk]:
    """The validated records of a unary request."""
    sequences = list(sequences)
    bases = [sequence.bases.encode() for sequence in sequences]
    names = Texts.of(sequence.name for sequence in sequences)
    return list(
        validated(Chunk(b"".join(bases), names, b"", offsets_of(bases)[:-1]).split(), field)
    )


def _for_message(values: dict[str, Any], descriptor: Descriptor | Any) -> dict[str, Any]:
    def convert(value: Any, field: FieldDescriptor) -> Any:
        if isinstance(value, list | tuple):
            return [convert(item, field) for item in value]
        if field.enum_type:
            return _prefix(field.enum_type) + value.upper().replace("-", "_")
        return _for_message(value, field.message_type) if field.message_type else value

    return {f.name: convert(values[f.name], f) for f in descriptor.fields if f.name in values}


def _for_model(message: Message) -> dict[str, Any]:
    def convert(value: Any, field: FieldDescriptor | Any) -> Any:
        if isinstance(value, Message):
            return _for_model(value)
        if not isinstance(value, bool | int | float | str | bytes):
            return [convert(item, field) for item in value]
        if field.enum_type and isinstance(value, int) and value in field.enum_type.values_by_number:
            name = field.enum_type.values_by_number[value].name
            return name.removeprefix(_prefix(field.enum_type)).lower().replace("_", "-")
        return value

    return {
        field.name: convert(value, field)
        for field, value in message.ListFields()
        if not (field.enum_type and value == 0)
    }


def _prefix(enum: EnumDescriptor) -> str:
    return str(enum.values_by_number[0].name).removesuffix("UNSPECIFIED")
