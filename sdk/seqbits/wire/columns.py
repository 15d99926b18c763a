"""Result tables as messages, and back.

A table is a record array, and its dtype in `results/` is shared by the service and the client. A
column travels in the field of its name or of that name's plural, in the form that the field has:
repeated values, packed little-endian bytes, a message of further columns, or a single value that
holds for all of the message's rows. `to_row` and `from_row` are for a message that is one row.
"""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from seqbits.results.tables import Rows, rows_with
from seqbits.wire.messages import enum_number, enum_word

M = TypeVar("M", bound=Message)
T = TypeVar("T")

_BATCH_BYTES = 1 << 20


def to_columns(kind: type[M], rows: Rows, /, **others: Any) -> M:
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


def columns_in(message: Message, kind: np.dtype[np.void]) -> dict[str, NDArray[Any]]:
    """A message's columns by name. Packed ones are not copied."""

    def column(name: str) -> NDArray[Any]:
        value = getattr(message, _field_for(name, message.DESCRIPTOR).name)
        if isinstance(value, Message):
            return from_columns(value, kind[name])
        if isinstance(value, bytes):
            return np.frombuffer(value, kind[name].newbyteorder("<"))
        return np.array(value if np.isscalar(value) else value[:], kind[name])

    return {name: column(name) for name in kind.names or ()}


def to_row(kind: type[M], row: object, /, **converted: Any) -> M:
    """A message from the row's attributes of the same names. An enum is given by its word."""

    def value(field: Any) -> Any:
        own = getattr(row, field.name)
        if field.enum_type and isinstance(own, str):
            return enum_number(field.enum_type, own)
        return own.tolist() if isinstance(own, np.ndarray | np.generic) else own

    others = (field for field in kind.DESCRIPTOR.fields if field.name not in converted)
    return kind(**{field.name: value(field) for field in others}, **converted)


def from_row(kind: type[T], message: Message, /, **converted: Any) -> T:
    """A dataclass from the fields of the same names. An unset enum or `optional` is None."""

    def value(name: str) -> Any:
        field: Any = message.DESCRIPTOR.fields_by_name[name]
        own = getattr(message, name)
        if field.has_presence and not message.HasField(name):
            return None
        if field.enum_type:
            return enum_word(field.enum_type, own) if own else None
        return own if np.isscalar(own) else tuple(own)

    names = [field.name for field in fields(kind) if field.name not in converted]  # type: ignore[arg-type]
    return kind(**{name: value(name) for name in names}, **converted)


def _fields_of(rows: Rows, descriptor: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in rows.dtype.names or ():
        field, column = _field_for(name, descriptor), rows[name]
        if field.message_type:
            values[field.name] = _fields_of(column, field.message_type)
        elif field.type == field.TYPE_BYTES:
            values[field.name] = column.astype(column.dtype.newbyteorder("<"), copy=False).tobytes()
        elif field.is_repeated:
            values[field.name] = column.tolist()
        elif column.size:
            values[field.name] = column.item(0)
    return values


def _field_for(column: str, descriptor: Any) -> Any:
    return descriptor.fields_by_name.get(column) or descriptor.fields_by_name[column + "s"]
