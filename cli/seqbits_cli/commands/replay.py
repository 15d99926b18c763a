"""`seqbits replay`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from seqbits.analyses.registry import ANALYSES
from seqbits.errors import SeqbitsError
from seqbits.replay import analysis_behind
from seqbits.replay import replay as run_again
from seqbits.results.record import Result
from seqbits.wording import counted
from seqbits_cli.running import ServerOptions
from seqbits_cli.terminal import printable


def replay(
    result_dir: Path,
    /,
    *,
    inputs: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    options: ServerOptions | None = None,
) -> None:
    """Run a result again, and say whether each data file is the same. Exits with 1 if one is not.

    Args:
        result_dir: A result folder, from a command or from a job's archive.
        inputs: Input files that have moved or were uploaded, or the folders that hold them.
    """
    recorded = Result.read(result_dir)
    service = ANALYSES[analysis_behind(recorded).name].service
    with (options or ServerOptions()).client(service, "Replay") as client:
        comparisons, again = run_again(client, result_dir, inputs or ())
    for name, comparison in comparisons.items():
        print(f"{comparison}\t{printable(name)}")
    for name, version in again.versions.items():
        if (before := recorded.versions.get(name, version)) != version:
            print(printable(f"Made with {name} {before}, and replayed with {version}."))
    files = counted(len(comparisons), "data file")
    if unlike := sum(comparison != "same" for comparison in comparisons.values()):
        then, now = (result.summary.get("method_version", 1) for result in (recorded, again))
        why = f", because the method has changed from version {then} to {now}" * (then != now)
        raise SeqbitsError(f"{result_dir}: not the same in {unlike:,} of {files}{why}")
    print(f"Reproduced all of {files}.")
