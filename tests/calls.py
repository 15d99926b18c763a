"""Calls that tests of the serving layer can hold open at will."""

import queue

import grpc
import numpy as np

from seqbits.v1 import profile_pb2, profile_pb2_grpc
from seqbits.v1.common_pb2 import End, SequenceChunk
from seqbits.wire.status import from_status


def random_dna(length, seed=0):
    return np.random.default_rng(seed).choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes()


class HeldProfile:
    """A profile call that has sent its header, and sends the rest when told to."""

    def __init__(self, channel, metadata, bases=1000, **options):
        self.bases = bases
        self.requests = queue.SimpleQueue()
        self.send(header=profile_pb2.ProfileHeader(records=1, bases=bases))
        stub = profile_pb2_grpc.ProfileServiceStub(channel)
        self.replies = stub.Profile(iter(self.requests.get, None), metadata=metadata, **options)

    def send(self, **part):
        self.requests.put(profile_pb2.ProfileRequest(**part))

    def admitted(self):
        assert next(self.replies).HasField("header")
        return self

    def upload(self):
        self.send(sequences=SequenceChunk(bases=random_dna(self.bases), starts=[0]))
        self.send(end=End(records=1, bases=self.bases))
        self.requests.put(None)

    def finish(self):
        self.upload()
        try:
            return list(self.replies)[-1].summary
        except grpc.RpcError as error:
            raise from_status(error) from None
