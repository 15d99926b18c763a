"""`seqbits verify`."""

from collections import Counter
from collections.abc import Iterator

from seqbits.client.channels import is_local
from seqbits.errors import Damaged, InvalidInput
from seqbits.wording import counted
from seqbits_cli.running import ServerOptions
from seqbits_cli.terminal import printable
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.jobs.verification import Checked, check_database, check_results, check_uploads
from seqbits_gateway.settings import JobSettings


def verify(*, options: ServerOptions | None = None) -> None:
    """Read back every panel, upload and job result, and name those that are damaged.

    Run it with the settings of the gateway or of a worker. It exits with 1 if it finds damage.
    """
    seen: Counter[str] = Counter()
    damaged = 0
    for kind, name, fault in _checks(JobSettings(), options or ServerOptions()):
        seen[kind] += 1
        if fault:
            damaged += 1
            print(printable(f"Damaged {kind} {name}: {fault}"), flush=True)
    totals = [counted(seen[kind], kind) for kind in ("panel version", "upload", "result file")]
    checked = f"Checked {totals[0]}, {totals[1]} and {totals[2]}"
    if damaged:
        raise Damaged(f"{checked}: {damaged:,} damaged")
    print(f"{checked}: none is damaged.")


def _checks(settings: JobSettings, options: ServerOptions) -> Iterator[Checked]:
    # Checking an empty home folder in place of the real installation would wrongly report health.
    is_elsewhere = options.server and not is_local(options.server)
    if not settings.database_url and (is_elsewhere or not settings.sqlite_file.exists()):
        raise InvalidInput(
            f"{options.server if is_elsewhere else settings.home}: found no database to check; "
            "run this with the SEQBITS_HOME or the SEQBITS_DATABASE_URL that the gateway has"
        )
    database, storage = JobDatabase(settings), Storage(settings)
    yield from check_database(database)
    with options.client("classify", "Verify") as client:
        panels = client.verify_panels()
    for label, faults in panels.items():
        yield Checked("panel version", label, "; ".join(faults) or None)
    yield from check_uploads(database, storage)
    yield from check_results(database, storage)
