"""Every parser that we wrote, with samples of its input to start mutating from."""

from seqbits.formats.bed import read_features
from seqbits.formats.lineages import lineage_in_header, parse_lineage
from seqbits.formats.motifs import format_motifs, parse_motifs, read_motifs, read_sites
from seqbits.formats.motifs.background import read_background
from seqbits.formats.priors import read_priors
from seqbits.formats.references import read_genome_table
from seqbits.formats.sample_sheet import read_sheet
from seqbits.formats.sequences import read_chunks
from seqbits.formats.taxdump import Taxdump
from seqbits.sequences import Records

JASPAR = ">M1 one\nA [ 9 0 1 2 0 ]\nC [ 0 9 1 2 0 ]\nG [ 0 0 6 2 9 ]\nT [ 0 0 1 3 0 ]\n"
FORMATS = ("meme", "jaspar", "transfac", "homer")
LINEAGE = "d__Bacteria;p__Bacillota;g__Bacillus;s__Bacillus subtilis"


def sequences(file):
    records = Records.join(read_chunks(file))
    assert len(records.names) == len(records.sequences())


def motifs(file):
    """Whatever is read can be written in each format, and read again."""
    read = read_motifs(file)
    for to in FORMATS:
        again = parse_motifs(format_motifs(read, to), "again")
        assert [motif.width for motif in again] == [motif.width for motif in read]


def lineage(file):
    header = "name " + file.open_text().read()
    parse_lineage(lineage_in_header(header) or header)


def taxdump(file):
    nodes, _, names = file.path.read_bytes().partition(b"\0")
    file.path.with_name("nodes.dmp").write_bytes(nodes)
    file.path.with_name("names.dmp").write_bytes(names)
    Taxdump.in_folder(file.path.parent).lineages([2])


PARSERS = {
    "sequences": (sequences, [">a b\nACGT\nAC\n>c\nN\n", "@a\nACGT\n+\nIIII\n@b\nA\n+\n@\n"]),
    "motifs": (motifs, [format_motifs(parse_motifs(JASPAR, "sample"), to) for to in FORMATS]),
    "sites": (read_sites, ["ACGT\nAC-T\n", ">a\nccACGTa\n>b\nACGTgg\n"]),
    "background": (read_background, ["# order 0\nA 0.3\nC 0.2\nG 0.2\nT 0.3\n"]),
    "bed": (read_features, ["track name=a\nchr1\t0\t10\tgene\t0\t+\n"]),
    "lineage": (lineage, [LINEAGE, "Bacteria;Bacillota;Bacilli;"]),
    "genomes": (read_genome_table, [f'file,taxid,lineage\ninput,1423,"{LINEAGE}"\n']),
    "sheet": (read_sheet, ["sample_id,reads,expected,role,lane\n007,a.fq,E. coli,sample,1\n"]),
    "priors": (read_priors, ["taxon\tweight\nBacillus\t2.5\n"]),
    "taxdump": (
        taxdump,
        [
            "1\t|\t1\t|\tno rank\t|\n2\t|\t1\t|\tdomain\t|\n\0"
            "1\t|\troot\t|\t\t|\tscientific name\t|\n2\t|\tBacteria\t|\t\t|\tscientific name\t|\n"
        ],
    ),
}
