"""Importing an uploaded panel. It takes a while, so it is a job."""

from typing import Any

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.parameters.panel import PanelToChange
from seqbits.wording import counted
from seqbits_gateway.jobs.panel_changes.addition import PANEL_ADD


def _import(run: Run, options: PanelToChange) -> Outcome:
    done = run.client.import_panel(run.file("file"), options.panel)
    return Outcome(
        options,
        {"panel": done.panel.provenance(), "versions": done.versions},
        [f"{counted(done.versions, 'version')} imported; the latest is {done.panel.label}."],
        done.warnings,
    )


PANEL_IMPORT = Analysis(
    name="panel-import",
    title="Panel import",
    roles=(Role("file"),),
    options=PanelToChange,
    run=_import,
)

PANEL_CHANGES: dict[str, Analysis[Any]] = {job.name: job for job in (PANEL_ADD, PANEL_IMPORT)}
"""These are not in the registry, since they need the scope `panels` and must not be replayed."""
