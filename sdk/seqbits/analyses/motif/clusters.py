"""What `motif scan --clusters` adds to its result: the clusters, and a map of their sites."""

import math
from collections.abc import Sequence

import numpy as np

from seqbits.analyses.analysis import Run
from seqbits.formats.tables.delimited import write_columns
from seqbits.report.motif_plots import MAP_PIXELS, Site, SiteRow, site_map
from seqbits.results.motif.hits import SIGNIFICANT_QVALUE
from seqbits.results.motif.motifs import ScanResult
from seqbits.results.sections import Picture, Section, Table
from seqbits.results.tables import ResultRow, ResultTable
from seqbits.wording import counted

_CHANCES = "p-value", "q-value"
_MAPPED = 20  # The map of sites shows this many clusters.
_MAX_BED_SCORE = 1000


def significant(clusters: ResultTable) -> ResultTable:
    return clusters[clusters.qvalue < SIGNIFICANT_QVALUE]


def write_clusters(run: Run, scan: ScanResult, clusters: ResultTable) -> Section:
    columns = {name: column.tolist() for name, column in clusters.columns().items()}
    titled = {
        "sequence_name": [scan.chromosomes[record] for record in columns.pop("record")],
        "start": [start + 1 for start in columns.pop("start")],
        "stop": columns.pop("end"),
        "sites": columns.pop("sites"),
        "score": columns.pop("score"),
        "p-value": columns.pop("pvalue"),
        "q-value": columns.pop("qvalue"),
    }
    rounded = {title: [f"{chance:.3g}" for chance in titled[title]] for title in _CHANCES}
    write_columns(run.folder / "clusters.tsv", titled | rounded | columns)
    lines = (
        f"{scan.chromosomes[c.record]}\t{c.start}\t{c.end}\tcluster{number}\t{_bed_score(c)}\n"
        for number, c in enumerate(significant(clusters), 1)
    )
    (run.folder / "clusters.bed").write_text("".join(lines), encoding="utf-8")
    pictures = []
    if run.report and (mapped := significant(clusters)[:_MAPPED]):
        path = run.folder / "clusters.svg"
        path.write_text(site_map(_site_rows(scan, list(mapped))), encoding="utf-8")
        pictures.append(Picture(path, "The sites in the best significant clusters"))
    return Section(
        "Clusters",
        f"{finding_about(scan, clusters)} They are tested against local shuffles of the input. In "
        "the map, forward sites stand above the line and reverse ones below it.",
        pictures,
        Table(list(titled), list(zip(*titled.values(), strict=True))),
    )


def finding_about(scan: ScanResult, clusters: ResultTable) -> str:
    passed = significant(clusters)
    best = f"; the best is {_place(scan, passed[0])} (q = {passed[0].qvalue:.2g})" if passed else ""
    return f"{counted(len(passed), 'cluster')} of sites with q < {SIGNIFICANT_QVALUE}{best}."


def _bed_score(cluster: ResultRow) -> int:
    return round(-10 * math.log10(max(cluster.pvalue, 10 ** (-_MAX_BED_SCORE / 10))))


def _place(scan: ScanResult, cluster: ResultRow) -> str:
    return f"{scan.chromosomes[cluster.record]}:{cluster.start + 1:,}-{cluster.end:,}"


def _site_rows(scan: ScanResult, clusters: Sequence[ResultRow]) -> list[SiteRow]:
    """Of the sites that start in one pixel of a strand, only the most significant is drawn."""
    drawn: list[dict[int, tuple[float, Site]]] = [{} for _ in clusters]
    widths = np.array([motif.width for motif in scan.motifs])
    longest = max(cluster.end - cluster.start for cluster in clusters)
    for hits in scan.batches():
        ends = hits.starts + widths[hits.motifs]
        for own, c in zip(drawn, clusters, strict=True):
            inside = (hits.records == c.record) & (hits.starts >= c.start) & (ends <= c.end)
            rows = np.flatnonzero(inside)[np.argsort(hits.pvalues[inside], kind="stable")]
            slots = 2 * ((hits.starts[rows] - c.start) * MAP_PIXELS // longest) + hits.reverse[rows]
            slots, firsts = np.unique(slots, return_index=True)
            for slot, row in zip(slots.tolist(), rows[firsts].tolist(), strict=True):
                if slot not in own or hits.pvalues[row] < own[slot][0]:
                    motif, is_reverse = scan.motifs[hits.motifs[row]], bool(hits.reverse[row])
                    site = int(hits.starts[row]), int(ends[row]), is_reverse, motif.name or motif.id
                    own[slot] = float(hits.pvalues[row]), site
    return [
        SiteRow(_place(scan, c), c.start, c.end, sorted(site for _, site in own.values()))
        for c, own in zip(clusters, drawn, strict=True)
    ]
