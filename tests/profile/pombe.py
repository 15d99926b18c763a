"""The genome of S. pombe, and how well regions match its known repeats."""

import numpy as np

from seqbits.formats.tracks.bed import read_features
from seqbits.io.inputs import InputFile


def chromosomes(data):
    return [data / f"profile/pombe_{name}.fa.gz" for name in ("I", "II", "III")]


def features(data, name):
    return read_features(InputFile.of(data / f"profile/pombe_{name}.bed"))


def accuracy(data, tracks):
    """Precision, recall and recall of the long repeats, by base."""

    def covered(spans_of):
        masks = [np.zeros(track.length, bool) for track in tracks]
        for mask, track in zip(masks, tracks, strict=True):
            for start, end, *_ in spans_of[track.name]:
                mask[start:end] = True
        return np.concatenate(masks)

    called = covered({track.name: track.regions.tolist() for track in tracks})
    repeats, long = (covered(features(data, name)) for name in ("repeats", "long_repeats"))
    return repeats[called].mean(), called[repeats].mean(), called[long].mean()
