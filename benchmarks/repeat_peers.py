"""Other repeat finders. Each takes a FASTA file, and returns its cost and which bases it masks."""

import shutil
from itertools import accumulate

import numpy as np

from benchmarks.measuring import measure, peer
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Chunk


def letters_of(files):
    return np.frombuffer(Chunk.join(read_chunks(files)).bases, np.uint8)


def lower_case(files):
    return letters_of(files) >= ord("a")


def write_plain(path, sequences):
    """The sequence alone, in upper case, under short names."""
    with path.open("wb") as stream:
        for number, bases in enumerate(sequences):
            lines = (bases[at : at + 60].upper() for at in range(0, len(bases), 60))
            stream.write(b"\n".join([b">r%d" % number, *lines, b""]))
    return path


def red(fasta):
    given, masked = fasta.with_suffix(".red-in"), fasta.with_suffix(".red-out")
    given.mkdir(exist_ok=True)
    masked.mkdir(exist_ok=True)
    shutil.copy(fasta, given / "genome.fa")
    cost = measure(["Red", "-gnm", given, "-msk", masked, "-cor", 1])
    return cost.cpu, lower_case(masked / "genome.msk")


def windowmasker(fasta):
    """With DUST, for simple repeats."""
    counts, masked = fasta.with_suffix(".counts"), fasta.with_suffix(".wm")
    counting = measure(["windowmasker", "-mk_counts", "-in", fasta, "-out", counts])
    options = ["-ustat", counts, "-dust", "true", "-outfmt", "fasta"]
    masking = measure(["windowmasker", *options, "-in", fasta, "-out", masked])
    return counting.cpu + masking.cpu, lower_case(masked)


def alcor(fasta):
    """It numbers the bases through all the records."""
    cost, lines = _output(["AlcoR", "mapper", "--dna", fasta.name], fasta)
    rows = (line.split() for line in lines if not line.startswith("#"))
    return cost, _mask(fasta, ((int(start), int(end)) for start, end, *_ in rows))


def trf(fasta):
    cost, arrays = trf_arrays(fasta)
    return cost, _mask(fasta, (array[:2] for array in arrays))


def trf_arrays(fasta):
    """With its recommended settings: each array's start, end and period, through all records."""
    # Its exit status is the number of records that it has read.
    command = ["sh", "-c", 'trf "$0" 2 7 7 80 10 50 500 -h -ngs || true', fasta.name]
    cost, lines = _output(command, fasta)
    records = Chunk.join(read_chunks(fasta))
    origins = dict(zip(records.names, accumulate(records.lengths, initial=0), strict=False))
    arrays = []
    for line in lines:
        if line.startswith("@"):
            origin = origins[line[1:].strip()]
        else:
            first, last, period = map(int, line.split()[:3])
            arrays.append((origin + first - 1, origin + last, period))
    return cost, arrays


PEERS = {"Red": red, "AlcoR": alcor, "WindowMasker": windowmasker, "trf": trf}
_PROGRAMS = {"WindowMasker": "windowmasker"}


def available(names=PEERS):
    return {name: PEERS[name] for name in names if peer(_PROGRAMS.get(name, name), name)}


def _output(command, fasta):
    with fasta.with_suffix(".out").open("w+") as output:
        cost = measure(command, cwd=fasta.parent, stdout=output)
        output.seek(0)
        return cost.cpu, output.readlines()


def _mask(fasta, ranges):
    mask = np.zeros(len(letters_of(fasta)), bool)
    for start, end in ranges:
        mask[start:end] = True
    return mask
