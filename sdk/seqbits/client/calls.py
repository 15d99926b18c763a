"""The base class of each service's calls, and the framing of request streams."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

from seqbits.client.connection import Connection
from seqbits.v1.common_pb2 import End, SequenceChunk
from seqbits.wire.messages import count_into

Q = TypeVar("Q", bound=Message)


class Calls:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection


def upload(
    request_type: Callable[..., Q], header: Message, **data: Iterable[Message]
) -> Iterator[Q]:
    """A request stream: the header, each field's messages in turn, and the closing counts."""
    return framed(
        request_type, header, ((field, item) for field, items in data.items() for item in items)
    )


def framed(
    request_type: Callable[..., Q], header: Message, data: Iterable[tuple[str, Message]]
) -> Iterator[Q]:
    """Frame a request stream from (field, message) pairs, such as reads and mates in turn."""
    yield request_type(header=header)
    end = End()
    for field, item in data:
        if isinstance(item, SequenceChunk):
            count_into(end, item)
        yield request_type(**{field: item})
    yield request_type(end=end)
