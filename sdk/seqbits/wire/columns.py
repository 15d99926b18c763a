"""Result tables as messages, and back.

A table is a record array or `Columns`, and its dtype in `results/` is shared by both sides. A
column travels in the field of its name or of that name's plural, in the form that the field has:
repeated values, packed little-endian bytes, a message of further columns, or a single value that
holds for all of the message's rows. `to_row` and `from_row` are for a message that is one row.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, cast

import numpy as np
from google.protobuf.message import Message

from seqbits.results.tables import Columns, Rows, rows_with
from seqbits.wire.messages import enum_number, enum_word

M = TypeVar("M", bound=Message)
T = TypeVar("T")

_BATCH_BYTES = 1 << 20
_NUMPY_VALUES = np.ndarray, np.generic


def to_columns(kind: type[M], rows: Rows | Columns, /, **others: Any) -> M:
    """The rows as one message. `others` are its fields that are not columns."""
    return kind(**_fields_of(rows, kind.DESCRIPTOR) | others)


def to_column_batches(kind: type[M], rows: Rows, /, **others: Any) -> Iterator[M]:
    """The rows in messages of about 1 MiB; none for no rows."""
    size = _BATCH_BYTES // rows.itemsize
    return (to_columns(kind, rows[at : at + size], **others) for at in range(0, len(rows), size))


def from_columns(messages: Message | Iterable[Message], kind: np.dtype[np.void]) -> Rows:
    """The rows of a message, or of several in turn."""
    if isinstance(messages, Message):
        return rows_with(kind, **columns_in(messages, kind))
    return np.concatenate([np.empty(0, kind), *(from_columns(each, kind) for each in messages)])


def columns_in(message: Message, kind: np.dtype[np.void]) -> Columns:
    """A message's columns by name. Packed ones are not copied."""
    columns: Columns = {}
    for name, field, own, packed in _fields_for(kind, message.DESCRIPTOR):
        value = getattr(message, field)
        if isinstance(value, bytes):
            columns[name] = np.frombuffer(value, packed)
        elif isinstance(value, Message):
            columns[name] = from_columns(value, own)
        else:
            columns[name] = np.array(value if np.isscalar(value) else value[:], own)
    return columns


def to_row(kind: type[M], row: object, /, **converted: Any) -> M:
    """A message from the row's attributes of the same names. An enum is given by its word."""
    for name, enum in _enums_of(kind.DESCRIPTOR):
        if name not in converted:
            own = getattr(row, name)
            if enum and isinstance(own, str):
                own = enum_number(enum, own)
            converted[name] = own.tolist() if isinstance(own, _NUMPY_VALUES) else own
    return kind(**converted)


def from_row(kind: type[T], message: Message, /, **converted: Any) -> T:
    """A dataclass or named tuple from the same-named fields. An unset enum or optional is None."""
    for name, read in _readers(cast(Hashable, kind), message.DESCRIPTOR, *converted):
        converted[name] = read(message)
    return kind(**converted)


@cache
def _enums_of(descriptor: Any) -> list[tuple[str, Any]]:
    return [(field.name, field.enum_type) for field in descriptor.fields]


@cache
def _readers(kind: Any, descriptor: Any, *skipped: str) -> list[tuple[str, Any]]:
    """Choose each field's reader once per type of row, as a panel can have a million taxa."""
    fields = descriptor.fields_by_name
    return [(name, _reader(fields[name])) for name in kind.__match_args__ if name not in skipped]


def _reader(field: Any) -> Callable[[Any], Any]:
    name, enum, read = field.name, field.enum_type, attrgetter(field.name)
    if field.is_repeated:
        return lambda message: tuple(read(message))
    if enum:
        return lambda message: enum_word(enum, read(message)) if read(message) else None
    if field.has_presence:
        return lambda message: read(message) if message.HasField(name) else None
    return read


def _fields_of(rows: Rows | Columns, descriptor: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in rows if isinstance(rows, dict) else rows.dtype.names or ():
        field, column = _field_for(name, descriptor), rows[name]
        if field.message_type:
            values[field.name] = _fields_of(column, field.message_type)
        elif field.type == field.TYPE_BYTES:
            values[field.name] = column.astype(_little_endian(column.dtype), copy=False).tobytes()
        elif field.is_repeated:
            values[field.name] = column.tolist()
        elif column.size:
            values[field.name] = column.item(0)
    return values


@cache
def _fields_for(kind: Any, descriptor: Any) -> list[tuple[str, str, Any, Any]]:
    """Each column's name, its field's, and its type in a table and in packed bytes."""
    return [
        (name, _field_for(name, descriptor).name, kind[name], _little_endian(kind[name]))
        for name in kind.names
    ]


@cache
def _little_endian(kind: Any) -> Any:
    return kind.newbyteorder("<")


@cache
def _field_for(column: str, descriptor: Any) -> Any:
    return descriptor.fields_by_name.get(column) or descriptor.fields_by_name[column + "s"]
