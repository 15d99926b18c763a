"""When is a species called present?

Each of 23 genomes outside the panel is a sample in turn. Eight are new strains of the panel's
species, which should be found. Any other species that is called `present` is false.
"""

from collections import defaultdict

from benchmarks import simulators
from benchmarks.measuring import peer, row, table, warm_gateway
from seqbits.parameters.classify import ClassifyParameters
from tests.classify import real

REWRITES = {
    "its qualities": lambda quality: quality,
    "binned qualities": lambda quality: (
        2 if quality < 3 else 12 if quality < 15 else 23 if quality < 31 else 37
    ),
    "qualities ten times too low": lambda quality: max(quality - 10, 2),
    "placeholder qualities": lambda _: 10,
}


def rewritten(fastq, rewrite):
    lines = fastq.splitlines()
    mapping = {33 + quality: 33 + rewrite(quality) for quality in range(94)}
    lines[3::4] = [line.translate(mapping) for line in lines[3::4]]
    return "\n".join(lines)


def report(what, samples, least=0):
    samples = list(samples)
    found, false = real.judge_verdicts(samples)
    errors = sorted(sample.error_rate for source, sample in samples if source.grade == "strain")[4]
    figures = f"{len(found)} of 8", ", ".join(false) or "none", f"{errors:.4f}"
    target = f"{least} of 8, none false" if least else "none false"
    row(what, *figures, target=target, met=len(found) >= least and not false)


def main():
    queries = [source for source in real.sources().values() if source.grade in real.SIMULATED]
    with warm_gateway("classify") as gateway, gateway.client() as client:
        client.add_to_panel("lab", real.references())
        table("Reads", "Strains found", "False species", "Error rate used")
        for name in ("simulated_short", "simulated_long"):
            parameters = ClassifyParameters(panel="lab", error_rate=real.ERROR_RATES[name])
            by_source = real.reads_by_source(real.reads_file(name))
            report(
                name,
                ((source, client.classify(reads, parameters)) for source, reads in by_source),
                6,
            )

        def classified(fastq, error_rate=None):
            (gateway.home / "reads.fq").write_text(fastq)
            parameters = ClassifyParameters(panel="lab", error_rate=error_rate)
            return client.classify(gateway.home / "reads.fq", parameters)

        for length in (36, 50, 75, 150):
            reads = {
                s: simulators.illumina(s.genome, "r", length=length, reads=3000) for s in queries
            }
            for what, rewrite in REWRITES.items():
                samples = (
                    (source, classified(rewritten(reads[source], rewrite))) for source in queries
                )
                report(f"ART, {length} bases, {what}", samples)
        for count in (150, 4000):
            samples = defaultdict(list)
            for source in queries:
                fastq = simulators.pacbio(source.genome, "r", length=3000, reads=count)
                pessimistic = rewritten(fastq, lambda quality: max(quality - 2, 1))
                samples["its qualities"].append((source, classified(fastq)))
                samples["qualities 2 too low"].append((source, classified(pessimistic)))
                # Fewer reads do not overlap, and then only the stated rate can tell.
                if count > 150:
                    samples["stated as 85%"].append((source, classified(fastq, 0.15)))
            for what, judged in samples.items():
                report(f"pbsim, {count:,} reads, 88% accurate, {what}", judged)


if __name__ == "__main__" and peer("art_illumina", "ART") and peer("pbsim", "PBSIM"):
    main()
