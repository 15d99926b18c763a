"""What changed between two versions of a panel, and which calls change with it."""

import csv
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqbits.analyses.analysis import Analysis, Outcome, Role, Run
from seqbits.errors import Conflict, InvalidInput
from seqbits.formats.tables.delimited import inert, write_table
from seqbits.panels import Difference, PanelDiff, PanelVersion
from seqbits.parameters.classify import CallParameters, ClassifyParameters
from seqbits.parameters.panel import Digest, OnPanel, PanelOrVersion
from seqbits.results.samples import ReadCalls, Sample
from seqbits.results.sections import Section, Table
from seqbits.taxa import Taxon
from seqbits.wording import counted, listed

CHANGE_COLUMNS = ("name", "change", "old_lineage", "new_lineage", "old_digest", "new_digest")

_CALL_COLUMNS = ("read_id", "old_taxid", "old_name", "new_taxid", "new_name")
_VERDICT_COLUMNS = ("name", "old_reads", "new_reads", "old_call", "new_call")


class DiffOptions(CallParameters, OnPanel):
    old_panel: PanelOrVersion | None = None
    """The version to compare with. Default: the previous one."""
    old_panel_digest: Digest | None = None
    """Refuse to run unless that version has this digest."""


@dataclass(frozen=True)
class _Comparison:
    old: Sample
    new: Sample
    moves: Counter[tuple[Taxon, Taxon]]

    def verdicts(self) -> list[tuple[str, int, int, str | None, str | None]]:
        """The species whose reads or verdict differ."""
        names = [Counter(row.taxon.name for row in s.abundances) for s in (self.old, self.new)]

        def label(sample: Sample, taxon: Taxon) -> str:
            """Taxids can change, so a taxon goes by its name, or its lineage if that repeats."""
            if all(counts[taxon.name] <= 1 for counts in names):
                return taxon.name
            return ";".join(step.name for step in sample.lineage(taxon.taxid))

        old, new = (
            {label(sample, row.taxon): (row.reads, row.verdict) for row in sample.abundances}
            for sample in (self.old, self.new)
        )
        rows: list[tuple[str, int, int, str | None, str | None]] = []
        for name in sorted(old.keys() | new.keys()):
            was, now = old.get(name, (0, None)), new.get(name, (0, None))
            if was != now:
                rows.append((name, was[0], now[0], was[1], now[1]))
        return rows


def _diff(run: Run, options: DiffOptions) -> Outcome:
    if run.inputs["mates"] and not run.inputs["reads"]:
        raise InvalidInput("give the reads as well as their mates", "mates")
    diff = run.client.diff_panels(options.old_panel, options.panel)
    for version, digest in ((diff.old, options.old_panel_digest), (diff.new, options.panel_digest)):
        if digest not in (None, version.digest):
            raise Conflict(
                f"{version.label} on this server has a different digest: {version.digest}"
            )
    rows = list(map(change_row, diff.differences))
    write_table(run.folder / "changes.tsv", CHANGE_COLUMNS, rows)
    summary: dict[str, Any] = {
        "old_panel": diff.old.provenance(),
        "panel": diff.new.provenance(),
        "changes": Counter(difference.change for difference in diff.differences),
    }
    findings = list(change_findings(diff))
    shown = Table(("reference", "change", "was", "is"), [row[:4] for row in rows])
    sections = [Section("References", table=shown)] if rows else []

    if run.inputs["reads"]:
        comparison = _compare_calls(run, options, diff)
        verdicts = comparison.verdicts()
        write_table(run.folder / "species.tsv", _VERDICT_COLUMNS, verdicts)
        summary |= {"reads": comparison.new.reads, "changed_calls": comparison.moves.total()}
        findings += _call_findings(comparison)
        moves = [
            (was.name, now.name, reads) for (was, now), reads in comparison.moves.most_common()
        ]
        if moves:
            sections.append(
                Section("Calls that change", table=Table(("was", "is", "reads"), moves))
            )
        if verdicts:
            sections.append(Section("Species that change", table=Table(_VERDICT_COLUMNS, verdicts)))

    pinned = {"panel": diff.new.label, "panel_digest": diff.new.digest}
    pinned |= {"old_panel": diff.old.label, "old_panel_digest": diff.old.digest}
    return Outcome(options.model_copy(update=pinned), summary, findings, (), sections)


def change_row(difference: Difference) -> tuple[str | None, ...]:
    sides = difference.before, difference.after
    return (
        *(difference.reference.name, difference.change),
        *(side.lineage if side else None for side in sides),
        *(side.digest if side else None for side in sides),
    )


def change_findings(diff: PanelDiff) -> Iterator[str]:
    changed = counted(len(diff.differences), "reference")
    yield f"From {diff.old.label} to {diff.new.label}, {changed} changed."
    if (diff.old.model, diff.old.constants) != (diff.new.model, diff.new.constants):
        yield "The two have different models or constants."
    for change in ("added", "removed", "relabelled", "renumbered", "replaced"):
        if names := [d.reference.name for d in diff.differences if d.change == change]:
            yield f"{change.capitalize()}: {listed(names)}."


def _compare_calls(run: Run, options: DiffOptions, diff: PanelDiff) -> _Comparison:
    """Classify twice in turn. The first calls are kept on disk, so memory does not grow."""

    def classify(version: PanelVersion, on_calls: Callable[[ReadCalls], object]) -> Sample:
        parameters = ClassifyParameters.taken_from(
            options, panel=version.label, panel_digest=version.digest
        )
        mates = run.inputs["mates"] or None
        return run.client.classify_each(run.inputs["reads"], parameters, on_calls, mates=mates)

    moves: Counter[tuple[Taxon, Taxon]] = Counter()
    with (
        tempfile.TemporaryFile(dir=run.folder) as old_taxids,
        (run.folder / "calls.tsv").open("w", encoding="utf-8", newline="") as stream,
    ):
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow(_CALL_COLUMNS)
        old = classify(diff.old, lambda calls: old_taxids.write(calls.taxids.data))
        old_taxids.seek(0)

        def compare(calls: ReadCalls) -> None:
            before = np.frombuffer(old_taxids.read(calls.taxids.nbytes), calls.taxids.dtype)
            for read in np.flatnonzero(before != calls.taxids):
                was, now = old.taxa[before[read]], calls.taxa[calls.taxids[read]]
                moves[was, now] += 1
                name, was_name, now_name = map(inert, (calls.names[read], was.name, now.name))
                table.writerow((name, was.taxid, was_name, now.taxid, now_name))

        return _Comparison(old, classify(diff.new, compare), moves)


def _call_findings(comparison: _Comparison) -> Iterator[str]:
    yield f"{comparison.moves.total():,} of {counted(comparison.new.reads, 'call')} change."
    for (was, now), reads in comparison.moves.most_common(3):
        target = f"its new taxid, {now.taxid}" if was.name == now.name else now.name
        yield f"{counted(reads, 'read')}: from {was.name} to {target}."
    for name, _, _, was_call, now_call in comparison.verdicts():
        if was_call != now_call and "present" in (was_call, now_call):
            absent = "not in the panel"
            yield f"{name}: from {was_call or absent} to {now_call or absent}."


PANEL_DIFF = Analysis(
    name="panel-diff",
    title="Panel changes",
    roles=(
        Role("reads", "A sample to classify against both.", many=True, required=False),
        Role("mates", "The second reads of its pairs.", many=True, required=False),
    ),
    options=DiffOptions,
    run=_diff,
)
