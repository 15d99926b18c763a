"""The three ways in, behind the same methods, so that one test can take each of them."""

import io
import json
import subprocess
import zipfile
from itertools import accumulate, count
from typing import NamedTuple

import grpc
import numpy as np

from seqbits.v1 import classify_pb2, discovery_pb2, motif_pb2, panel_pb2, profile_pb2
from seqbits.v1.classify_pb2_grpc import ClassifyServiceStub
from seqbits.v1.discovery_pb2_grpc import DiscoveryServiceStub
from seqbits.v1.motif_pb2_grpc import MotifServiceStub
from seqbits.v1.panel_pb2_grpc import PanelServiceStub
from seqbits.v1.profile_pb2_grpc import ProfileServiceStub
from tests.motif.outputs import table
from tests.servers import SEQBITS, environment


class Refused(Exception):
    """The input was called invalid, with this message, and there is no result."""


class Clade(NamedTuple):
    parent: str | None
    reads: int
    clade_reads: int


class Classified(NamedTuple):
    calls: list[tuple[str, str]]
    """Each read's taxon, or `unclassified`, and its reason."""
    unclassified: int
    clades: dict[str, Clade]


def fasta(records):
    return "".join(f">{name}\n{bases}\n" for name, bases in records).encode()


class FileRoute:
    """A route that takes files and gives a result folder, by `run`."""

    def __init__(self, folder):
        self.folder, self.runs = folder, count()

    def classify(self, records, panel, threads=2):
        out = self.run("classify", {"reads": fasta(records)}, threads, panel=panel)
        rows = table(out / "reads.tsv")
        assert [row["read_id"] for row in rows] == [name for name, _ in records]
        clades, path = {}, []
        for line in (out / "kraken.report").read_text().splitlines():
            _, clade_reads, reads, _, _, name = line.split("\t")
            path[(len(name) - len(name.lstrip())) // 2 :] = [name.strip()]
            clades[path[-1]] = Clade([None, *path][-2], int(reads), int(clade_reads))
        unclassified = clades.pop("unclassified", Clade(None, 0, 0)).reads
        return Classified([(row["name"], row["reason"]) for row in rows], unclassified, clades)

    def scan(self, motifs, records, pvalue):
        inputs = {"motifs": motifs.encode(), "sequences": fasta(records)}
        hits = table(self.run("motif-scan", inputs, pvalue=pvalue) / "hits.tsv")
        return sorted((h["motif_id"], h["sequence_name"], int(h["start"]) - 1) for h in hits)

    def profile(self, records, step):
        """Each record's bins, as a start, an end and bits."""
        out = self.run("profile", {"sequences": fasta(records)}, step=step, bedgraph=True)
        bins = {}
        for name, *edges, bits in map(
            str.split, (out / "profile.bedgraph").read_text().splitlines()
        ):
            bins.setdefault(name, []).append((*map(int, edges), float(bits)))
        return bins

    def discover(self, records, seed):
        out = self.run("motif-discover", {"sequences": fasta(records)}, seed=seed, motifs=1)
        assert table(out / "sites.tsv")
        return json.loads((out / "result.json").read_text())["outputs"]


class CommandLine(FileRoute):
    def __init__(self, folder, suite):
        super().__init__(folder)
        self.env = environment(suite.home, server=suite.address)

    def command(self, *arguments):
        command = [SEQBITS, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        if done.returncode == 2:
            [line] = done.stderr.splitlines()
            raise Refused(line)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def run(self, analysis, inputs, threads=2, **parameters):
        out = self.folder / f"out{next(self.runs)}"
        for role, content in inputs.items():
            (self.folder / role).write_bytes(content)
        files = [f"--mates={role}" if role == "mates" else role for role in inputs]
        options = [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]
        options += [f"--threads={threads}", "--no-report", f"--output={out}"]
        try:
            self.command(*analysis.split("-"), *files, *options)
        except Refused:
            assert not out.exists()
            raise
        return out

    def add(self, panel, genomes):
        """Whether the panel changed. Each genome is a name, its bases, and a lineage or a taxid."""
        rows = ["file\tlineage\ttaxid\n"]
        for name, bases, place in genomes:
            (self.folder / f"{name}.fa").write_bytes(fasta([("1", bases)]))
            rows.append(f"{name}.fa\t{place.get('lineage', '')}\t{place.get('taxid', '')}\n")
        (self.folder / "genomes.tsv").write_text("".join(rows))
        return "Nothing to change" not in self.command("panel", "add", panel, "genomes.tsv")


class HttpJobs(FileRoute):
    def __init__(self, folder, lims):
        super().__init__(folder)
        self.lims = lims

    def succeeded(self, job):
        job = self.lims.finished(job)
        if job["error"] and job["error"]["reason"] == "INVALID_INPUT":
            assert job["outputs"] == []
            raise Refused(job["error"]["detail"])
        assert job["state"] == "succeeded", job["error"]
        return job

    def run(self, analysis, inputs, threads=None, **parameters):
        """A job's threads are its worker's to choose."""
        ids = {role: [self.lims.upload(content, role)] for role, content in inputs.items()}
        job = self.succeeded(self.lims.submit(analysis, ids, parameters=parameters))
        out = self.folder / f"out{next(self.runs)}"
        archive = self.lims.get(f"{self.lims.path(job)}/archive").content
        zipfile.ZipFile(io.BytesIO(archive)).extractall(out)
        return out

    def add(self, panel, genomes):
        files = [
            {"file": self.lims.upload(fasta([("1", bases)]), f"{name}.fa"), **place}
            for name, bases, place in genomes
        ]
        job = self.lims.call("POST", f"/panels/{panel}/add", json={"genomes": files})
        return self.succeeded(job)["summary"]["added"] > 0


class RawGrpc:
    """A client made from the stubs alone. Its chunks cut records wherever they happen to end."""

    CHUNK = 2**16

    def __init__(self, channel, metadata):
        self.channel, self.metadata = channel, metadata

    def call(self, method, request, threads=2):
        metadata = [*self.metadata, ("seqbits-threads", str(threads))]
        try:
            if isinstance(request, list):
                return list(method(iter(request), metadata=metadata))
            return method(request, metadata=metadata)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
                raise Refused(error.details()) from None
            raise

    def chunks(self, field, records):
        """The parts of a stream after its header."""
        bases = "".join(text for _, text in records).encode()
        chunks = [
            {"bases": bases[at : at + self.CHUNK], "starts": [], "names": []}
            for at in range(0, len(bases) + 1, self.CHUNK)
        ]
        starts = accumulate((len(text) for _, text in records), initial=0)
        for (name, _), start in zip(records, starts, strict=False):
            chunks[start // self.CHUNK]["starts"].append(start % self.CHUNK)
            chunks[start // self.CHUNK]["names"].append(name)
        return [
            *({field: c} for c in chunks),
            {"end": {"records": len(records), "bases": len(bases)}},
        ]

    def classify_parts(self, panel, parts, threads=2):
        parts = [{"header": {"parameters": {"panel": panel}}}, *parts]
        requests = [classify_pb2.ClassifyRequest(**part) for part in parts]
        replies = self.call(ClassifyServiceStub(self.channel).Classify, requests, threads)
        taxa = {taxon.taxid: taxon for reply in replies for taxon in reply.taxa.rows}
        names = {taxid: taxon.name for taxid, taxon in taxa.items() if taxid}
        taxids = np.frombuffer(b"".join(reply.calls.taxids for reply in replies), "<i4")
        reasons = [
            classify_pb2.Reason.Name(reason).removeprefix("REASON_").lower() if reason else ""
            for reply in replies
            for reason in reply.calls.reasons
        ]
        clades = {"root": Clade(None, 0, 0)} | {
            names[row.taxid]: Clade(
                names.get(taxa[row.taxid].parent_taxid), row.reads, row.clade_reads
            )
            for reply in replies
            for row in reply.counts.rows
        }
        called = [names.get(taxid, "unclassified") for taxid in taxids.tolist()]
        summary = replies[-1].summary
        assert ": nan" not in str(replies[-2:])
        calls = list(zip(called, reasons, strict=True))
        return Classified(calls, summary.reads - summary.classified, clades)

    def classify(self, records, panel, threads=2):
        return self.classify_parts(panel, self.chunks("reads", records), threads)

    def scan(self, motifs, records, pvalue):
        stub = MotifServiceStub(self.channel)
        parts = [{"header": {}}, {"text": motifs}, {"end": {}}]
        replies = self.call(stub.Convert, [motif_pb2.ConvertRequest(**part) for part in parts])
        read = [motif for reply in replies for motif in reply.motifs.motifs]
        header = {"parameters": {"pvalue": pvalue}, "background": dict.fromkeys("acgt", 0.25)}
        parts = [{"header": header}, {"motifs": {"motifs": read}}, *self.chunks("chunk", records)]
        replies = self.call(stub.Scan, [motif_pb2.ScanRequest(**part) for part in parts])
        columns = (
            np.frombuffer(b"".join(getattr(reply.hits, column) for reply in replies), kind).tolist()
            for column, kind in (("motifs", "<i4"), ("records", "<i8"), ("starts", "<i8"))
        )
        return sorted((read[m].id, records[r][0], at) for m, r, at in zip(*columns, strict=True))

    def profile(self, records, step):
        parts = self.chunks("sequences", records)
        parts.insert(0, {"header": {"parameters": {"step": step}, **parts[-1]["end"]}})
        requests = [profile_pb2.ProfileRequest(**part) for part in parts]
        batches = [r.batch for r in self.call(ProfileServiceStub(self.channel).Profile, requests)]
        bits = iter(np.frombuffer(b"".join(batch.bits for batch in batches), "<f4").tolist())
        bins = {
            name: [(at, min(at + step, length), next(bits)) for at in range(0, length, step)]
            for batch in batches
            for name, length in zip(batch.records.names, batch.records.lengths, strict=True)
        }
        assert next(bits, None) is None
        return bins

    def discover(self, records, seed):
        parts = [{"header": {"parameters": {"seed": seed, "motifs": 1}}}]
        parts += self.chunks("sequences", records)
        requests = [discovery_pb2.DiscoverRequest(**part) for part in parts]
        replies = self.call(DiscoveryServiceStub(self.channel).Discover, requests)
        assert any(reply.HasField("sites") for reply in replies)
        return [reply.SerializeToString() for reply in replies if not reply.HasField("progress")]

    def add(self, panel, genomes):
        parts = [{"header": {"panel": panel}}]
        for name, bases, place in genomes:
            parts += [
                {"reference": {"name": name, **place}},
                *self.chunks("chunk", [("1", bases)])[:-1],
            ]
        parts.append({"end": {"records": len(genomes), "bases": sum(len(g[1]) for g in genomes)}})
        requests = [panel_pb2.AddReferencesRequest(**part) for part in parts]
        replies = self.call(PanelServiceStub(self.channel).AddReferences, requests)
        return replies[-1].summary.added > 0
