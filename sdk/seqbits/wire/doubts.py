"""The doubts of `results.samples` as values of the enum `Doubt`, and back."""

from seqbits.results.samples import DOUBTS
from seqbits.v1.classify_pb2 import Doubt

# Released clients fail on a value that they do not know, so `partial` travels under an older name.
_OLDER_NAMES = {"partial": "uneven"}

NUMBER_OF_DOUBT = {
    doubt: Doubt.Value(f"DOUBT_{_OLDER_NAMES.get(doubt, doubt).upper()}") for doubt in DOUBTS
}
DOUBT_OF_NUMBER = {number: doubt for doubt, number in NUMBER_OF_DOUBT.items()}
