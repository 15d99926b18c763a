"""GenBank records for tests, written by Biopython."""

from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord


def genbank(version, bases, definition="", organism=".", lineage=(), taxid=None, assembly=None):
    qualifiers = {"organism": [organism], "db_xref": [f"taxon:{taxid}"] * bool(taxid)}
    record = SeqRecord(
        Seq(bases),
        id=version,
        name=version.partition(".")[0],
        description=definition,
        dbxrefs=[f"Assembly:{assembly}"] * bool(assembly),
        features=[SeqFeature(SimpleLocation(0, len(bases)), "source", qualifiers=qualifiers)],
        annotations={"molecule_type": "DNA", "organism": organism, "taxonomy": list(lineage)},
    )
    return record.format("genbank")
