"""`seqbits extract`, which finds the analysis's files from a result folder."""

from pathlib import Path

from seqbits.analyses.classify.extract import EXTRACT, ExtractOptions, files_of_result
from seqbits.errors import InvalidInput
from seqbits_cli.running import Files, Flat, RunOptions, run_command


def extract(
    result: Path,
    /,
    *,
    options: Flat[ExtractOptions],
    reads: Files = None,
    mates: Files = None,
    run: RunOptions | None = None,
) -> None:
    """Write the reads of a clade, or all the others.

    Args:
        result: The folder that `seqbits classify` wrote.
        reads: The files that were classified, if they have moved or came through a pipe.
        mates: Likewise, their mates.
    """
    files = files_of_result(result)
    for role, given in ("reads", reads), ("mates", mates):
        if given:
            files[role] = given
        elif role not in files:
            raise InvalidInput(f"{result}: its {role} are not where they were; give --{role}")
    run_command(EXTRACT, options, run, **files)
