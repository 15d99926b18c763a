"""A classification's result folder, read back as a row of the tables."""

from seqbits.formats.tables.delimited import read_table
from seqbits.formats.taxonomy.kraken import REPORT_FILE, read_report
from seqbits.io.inputs import LARGE_TEXT
from seqbits.results.qc import Finding, flags_in
from seqbits.results.stored import StoredResult
from seqbits.results.wells import Well
from seqbits.taxa import ROOT_TAXID, Taxon


def well_of(result: StoredResult, sample_id: str) -> Well:
    summary, parameters = result.record.summary, result.record.parameters
    taxa, counts = read_report(result.output(parameters.get("kraken_report", REPORT_FILE)))
    table = read_table(result.output("abundance.tsv"), ("taxid", "reads", "call"), limit=LARGE_TEXT)
    findings = []
    for row in (row.cells for row in table):
        taxid, reads = int(row["taxid"]), int(row["reads"])
        if reads or taxid in summary.get("holds", ()):
            # The report lacks a species whose reads all stopped at its genus.
            taxon = taxa.setdefault(taxid, Taxon(taxid, ROOT_TAXID, row["rank"], row["name"]))
            share = float(row["share_of_all_reads"])
            findings.append(Finding(taxon, reads, share, row["call"], row.get("doubt")))
    findings.sort(key=lambda finding: (-finding.reads, finding.taxon.taxid))
    present = [finding.taxon.taxid for finding in findings if finding.verdict == "present"]
    return Well(
        sample_id,
        expected="; ".join(parameters.get("expected", ())) or None,
        is_blank=parameters.get("blank", False),
        flags=flags_in(summary) if result.is_decided else None,
        reads=summary["reads"],
        classified=summary["classified"],
        unknown_share=summary.get("unknown_share"),
        findings=findings,
        holds=set(summary.get("holds", present)),
        expected_taxids=set(summary.get("expected_taxids", ())),
        taxa=taxa,
        counts=counts,
    )
