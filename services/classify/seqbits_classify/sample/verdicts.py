"""Whether a species is really in a sample. Reads of a relative get species calls too.

Either verdict must hold at the end of the error rate that tells against it.
"""

from seqbits.results.samples import Verdict
from seqbits_classify.panel.constants import GenomeModel
from seqbits_classify.sample.breadth import Breadth
from seqbits_classify.sample.findings import Findings


def judge(found: Findings, model: GenomeModel) -> tuple[Verdict, str | None]:
    if (breadth := found.breadth) is None:
        if found.all_reads.reads >= model.min_reads:
            return "undetermined", "uneven"
        return "undetermined", unmeasured(found.species_reads, model)
    if _is_divergent(found, model) or breadth.least < model.present_breadth:
        return "relative", None
    doubt = _doubt(found, breadth, model)
    return "undetermined" if doubt else "present", doubt


def unmeasured(species_reads: int, model: GenomeModel) -> str:
    """Why too few of a species' reads have an identity."""
    return "short_reads" if species_reads >= model.min_reads else "few_reads"


def _doubt(found: Findings, breadth: Breadth, model: GenomeModel) -> str | None:
    if not _is_clear_of_rivals(found, model):
        return "sister_species"
    if not _is_close(found, breadth, model):
        return "read_errors" if model.may_be_noisy(found.read_length) else "borderline"
    if not _is_enough(found, breadth, model):
        return "few_reads"
    return "uneven" if breadth.regions < model.present_regions else None


def _is_divergent(found: Findings, model: GenomeModel) -> bool:
    reads = found.all_reads
    errors_known = found.errors_stated or reads.error_rate
    if not errors_known and model.may_be_noisy(found.read_length):
        return False
    return reads.median * reads.rescaling(model.understated_errors) < model.present_identity


def _is_close(found: Findings, breadth: Breadth, model: GenomeModel) -> bool:
    """Short reads are accurate enough to do without an allowance for errors, which bad qualities
    could inflate. Long reads get as much of theirs as their overlaps bear out.
    """
    if breadth.overlaps == "relative":
        trust = 0.0
    elif breadth.overlaps == "strain" or found.errors_stated:
        trust = 1.0
    else:
        trust = model.trusted_qualities
    least_reads = min(model.min_reads, found.all_reads.reads / 2)
    return any(
        kind.reads >= least_reads and kind.low * kind.rescaling(times) >= model.present_identity
        for kind, times in ((found.short_reads, 0.0), (found.long_reads, trust))
    )


def _is_clear_of_rivals(found: Findings, model: GenomeModel) -> bool:
    """Where two species are as alike as strains, any strain of either is close to both."""
    halfway = (1 + found.rival_identity) / 2
    return found.rival_identity < model.present_identity or found.all_reads.median >= halfway


def _is_enough(found: Findings, breadth: Breadth, model: GenomeModel) -> bool:
    """Reads that a sister species shares are identical too, so only those at the species count."""
    distinct = breadth.molecules >= model.min_molecules or breadth.covered >= model.present_breadth
    return found.species_reads >= model.min_reads and distinct
