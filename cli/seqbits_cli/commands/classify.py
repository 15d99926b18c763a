"""`seqbits classify` and `seqbits kmers`."""

from typing import Annotated

from cyclopts import Parameter

from seqbits.analyses.classify.kmers import KMERS
from seqbits.analyses.classify.sample import CLASSIFY, ClassifyOptions
from seqbits.errors import InvalidInput
from seqbits.parameters.classify import KmerParameters
from seqbits_cli.running import Flat, RunOptions, run_command

Files = Annotated[list[str] | None, Parameter(consume_multiple=True)]
"""An option that takes all the files after it, as a shell's wildcard gives them."""


def classify(
    reads: list[str],
    /,
    *,
    mates: Files = None,
    interleaved: bool = False,
    priors: str | None = None,
    options: Flat[ClassifyOptions],
    run: RunOptions | None = None,
) -> None:
    """Classify one sample's reads or contigs against a panel.

    Args:
        reads: FASTA or FASTQ files, one for each lane, or - for standard input.
        mates: The second reads of pairs: a file for each file of READS, in the same order.
        interleaved: Each read in READS is followed by its mate.
        priors: A table of `taxon` and `weight`, for taxa that are more or less likely than others.
    """
    if interleaved and mates:
        raise InvalidInput("give --mates or --interleaved, not both")
    mates = reads if interleaved else mates
    run_command(CLASSIFY, options, run, reads=reads, mates=mates, priors=priors)


def kmers(
    fasta: list[str],
    /,
    *,
    k: Annotated[int, Parameter(name=["--k", "-k"])] = KmerParameters().k,
    each_record: bool = False,
    run: RunOptions | None = None,
) -> None:
    """Count k-mers, each together with its reverse complement.

    Args:
        fasta: FASTA or FASTQ files, or - for standard input.
        k: The length of a k-mer, from 1 to 12.
        each_record: Give each record its own frequencies, of the k-mers that it has.
    """
    options = KmerParameters.checked({"k": k, "each_record": each_record})
    run_command(KMERS, options, run, sequences=fasta)
