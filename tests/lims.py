"""A caller of the HTTP API, and a small made-up laboratory for it."""

import io
import json
import random
import zipfile

import httpx

from seqbits.panels import NewReference

SPECIES = ("Alpha one", "Beta two", "Gamma three")
GENOMES = {name: "".join(random.Random(name).choices("ACGT", k=30_000)) for name in SPECIES}
AWKWARD_IDS = ["007", "7", "1e3", "../x", "=A1", "<b>", "a", "A", "$x^$"]


def reads(species, count=40, seed=0):
    starts = random.Random(f"{species}{seed}").choices(range(29_850), k=count)
    return "".join(f">{species[0]}{s}\n{GENOMES[species][s : s + 150]}\n" for s in starts).encode()


def add_panel(served, panel, species=SPECIES):
    references = [
        NewReference(name, {"c": GENOMES[name]}, f"d__Bacteria;g__{name.split()[0]};s__{name}")
        for name in species
    ]
    with served.client() as client:
        return client.add_to_panel(panel, references)


class Lims(httpx.Client):
    def __init__(self, served, token=None, **options):
        headers = {"Authorization": f"Bearer {token or served.token}"}
        super().__init__(base_url=f"{served.url}/v1", headers=headers, timeout=90, **options)

    def call(self, method, path, status=None, **options):
        reply = self.request(method, path, **options)
        assert reply.status_code == status if status else reply.is_success, reply.text
        if reply.is_error:
            assert reply.headers["content-type"] == "application/problem+json"
        return reply.json() if reply.content else None

    def upload(self, content, name="reads.fa", **params):
        return self.call("POST", "/files", content=content, params={"name": name, **params})["id"]

    def submit(self, analysis, inputs, status=None, key=None, **body):
        body = {"analysis": analysis, "inputs": inputs, "report": False, **body}
        headers = {"Idempotency-Key": key} if key else {}
        return self.call("POST", "/jobs", status, json=body, headers=headers)

    def path(self, job):
        return f"/{'batches' if job['analysis'] == 'batch' else 'jobs'}/{job['id']}"

    def finished(self, job):
        while job["state"] in ("queued", "running"):
            job = self.call("GET", self.path(job), params={"wait": 30})
        return job

    def output(self, job, name):
        return self.get(f"{self.path(job)}/outputs/{name}").raise_for_status().content


def is_kept(lims, first, second, folder):
    """Whether two batches have the same run of a sample."""
    path = f"outputs/samples/{folder}/result.json"
    replies = [lims.get(f"{lims.path(batch)}/{path}").json() for batch in (first, second)]
    return replies[0].get("started") == replies[1]["started"]


def decision_of_job(lims, job_id):
    """Its `qc` and flags, which its record, its report and its archive must all agree on."""
    job = lims.call("GET", f"/jobs/{job_id}")
    with zipfile.ZipFile(io.BytesIO(lims.get(f"/jobs/{job_id}/archive").content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    record = json.loads(files["result.json"])
    assert (record["summary"], files["result.json"]) == (
        job["summary"],
        lims.output(job, "result.json"),
    )
    assert files.keys() == {"result.json", *(output["name"] for output in record["outputs"])}
    qc = job["summary"]["qc"]
    if job["report"]:
        assert f"QC: {qc or 'not decided'}" in files["report.html"].decode()
    return qc, ",".join(job["summary"]["flags"])
