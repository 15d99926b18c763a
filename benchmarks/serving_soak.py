"""Do jobs survive crashes and outages?

Three tokens submit a seeded mix of small jobs and plates, a few of them with bad input, to two
workers on PostgreSQL and SeaweedFS. After every eight jobs or so, a service, a worker, the gateway
or the database is killed or frozen, or the storage is frozen. Each job's files are compared with
those of a quiet run. Our own processes are killed only in the first half, and one worker never is,
so that a leak has time to show. The workers' lease is 5 s.
"""

import argparse
import gzip
import hashlib
import io
import json
import os
import random
import subprocess
import tempfile
import threading
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import httpx
import psutil
from botocore.exceptions import BotoCoreError, ClientError

from benchmarks.measuring import peer, row, table
from seqbits.hosting.parts import SERVICES
from seqbits_common.serving.access.tokens import TokenFile
from tests.calls import random_dna
from tests.lims import SPECIES, Lims, add_panel, reads
from tests.servers import Gateway, Postgres, Served, free_port, wait_until

CALLERS = ("ann", "bob", "cy")
JOBS_IN_FLIGHT = 9
LEASE_SECONDS = 5
OUTAGE_SECONDS = (0.5, 1, 1, 2, LEASE_SECONDS + 3)
LONGEST_RUN_SECONDS = 3600
MOTIF = b">m\nA [0 0 9 0 0 0 9]\nC [0 0 0 9 0 9 0]\nG [0 9 0 0 0 0 0]\nT [9 0 0 0 9 0 0]\n"


def kinds_of_job():
    """By name: the analysis, the content of each input, and the parameters."""
    peaks = b"".join(b">%d\n%sTGACTCATG\n" % (n, random_dna(60, n)) for n in range(100))
    lab, kinds = {"panel": "lab"}, {}
    for seed, species in enumerate(SPECIES):
        genome = b">g\n" + random_dna(30_000, seed) * 2
        sample = gzip.compress(reads(species, 10_000, seed))
        kinds |= {
            f"classify {seed}": ("classify", {"reads": sample}, lab),
            f"profile {seed}": ("profile", {"sequences": genome}, {}),
            f"scan {seed}": ("motif-scan", {"motifs": MOTIF, "sequences": genome}, {}),
        }
    endless = gzip.compress(b"@r\n") + gzip.compress(b"A" * 2**20) * 1024
    return kinds | {
        "kmers": ("kmers", {"sequences": genome}, {"k": 8}),
        "discover": ("motif-discover", {"sequences": peaks}, {}),
        "plate": ("batch", {f"{n}.fa": reads(SPECIES[n], 500) for n in range(3)}, lab),
        "bad: cut short": ("classify", {"reads": sample[:-5000]}, lab),
        "bad: endless read": ("classify", {"reads": endless}, lab),
    }


class Caller:
    """A LIMS that tries each request again until it is answered."""

    def __init__(self, gateway, name, deadline):
        token = TokenFile(gateway.home / "tokens.json").create(name, ["analyse"])
        self.lims, self.deadline = Lims(gateway, token), deadline

    def send(self, method, path, **options):
        while time.monotonic() < self.deadline:
            with suppress(httpx.TransportError):
                reply = self.lims.request(method, path, **options)
                if reply.status_code not in (429, 503):
                    return reply.raise_for_status()
            time.sleep(0.5)
        raise TimeoutError(path)

    def upload(self, name, content):
        return self.send("POST", "/files", content=content, params={"name": name}).json()["id"]

    def run(self, key, analysis, inputs, parameters):
        """The job's id, and its error or the digest of each of its data files."""
        ids = {name: self.upload(name, content) for name, content in inputs.items()}
        path, body = "/jobs", {"analysis": analysis, "inputs": {r: [i] for r, i in ids.items()}}
        if analysis == "batch":
            sheet = "id,file\n" + "".join(f"s{name[0]},{name}\n" for name in ids)
            path, body = "/batches", {"files": list(ids.values())}
            body["sheet"] = self.upload("sheet.csv", sheet.encode())
        body |= {"parameters": parameters, "report": False}
        job = self.send("POST", path, json=body, headers={"Idempotency-Key": key}).json()
        while job["state"] in ("queued", "running"):
            job = self.send("GET", f"{path}/{job['id']}", params={"wait": 30}).json()
        if job["error"]:
            return job["id"], job["error"]["detail"]
        reply = self.send("GET", f"{path}/{job['id']}/archive")
        with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
            names = [name for name in archive.namelist() if not name.endswith("result.json")]
            return job["id"], {n: hashlib.sha256(archive.read(n)).hexdigest() for n in names}


@contextmanager
def seaweedfs(weed):
    """An S3 server on loopback, with the AWS_* variables set for it and for nothing else."""
    keys = {"accessKey": "soak", "secretKey": os.urandom(16).hex()}
    identities = {"identities": [{"name": "soak", "credentials": [keys], "actions": ["Admin"]}]}
    ports = {
        f"{server}.port{kind}": free_port()
        for server in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(AWS_ENDPOINT=endpoint, AWS_ALLOW_HTTP="true", AWS_REGION="us-east-1")
    os.environ.update(AWS_ACCESS_KEY_ID=keys["accessKey"], AWS_SECRET_ACCESS_KEY=keys["secretKey"])
    s3 = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=keys["accessKey"],
        aws_secret_access_key=keys["secretKey"],
    )

    def has_bucket():
        with suppress(BotoCoreError, ClientError):
            s3.create_bucket(Bucket="lab")
        with suppress(BotoCoreError, ClientError):
            return s3.put_object(Bucket="lab", Key="ready", Body=b"yes")

    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "s3.json").write_text(json.dumps(identities))
        options = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=127.0.0.1 -master.telemetry=false"
        options += " -dir=. -master.volumeSizeLimitMB=256 -volume.max=50"
        options += " -s3 -s3.config=s3.json -s3.port.iceberg=0"
        options += " -s3.localSocket=s3.sock -filer.localSocket=filer.sock"
        command = [weed, "server", *options.split(), *(f"-{n}={p}" for n, p in ports.items())]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
            try:
                wait_until(has_bucket, 120)
                yield psutil.Process(server.pid)
            finally:
                server.kill()


class Faults:
    def __init__(self, parts, postgres, storage, seed):
        self.parts, self.postgres, self.storage = parts, postgres, storage
        self.chance, self.counts = random.Random(seed), Counter()
        self.jobs_begun, self.kills_until, self.over = 0, 0, threading.Event()

    def run(self):
        """Paced by the jobs, so that a slow machine gets the same faults as a fast one."""
        due = 0
        while not self.over.wait(0.1):
            if self.jobs_begun < due:
                continue
            due += self.chance.randint(4, 12)
            victim = self.chance.choice([*self.parts, "worker 2", "database", "storage"])
            kills, seconds = self.chance.random() < 0.7, self.chance.choice(OUTAGE_SECONDS)
            if kills and victim == "database":
                self.kill_database(seconds)
            elif (
                kills := kills and due < self.kills_until and victim not in ("storage", "worker 1")
            ):
                self.parts[victim].process.kill()
                self.parts[victim].process.wait()
                self.parts[victim].start()
            else:
                self.freeze(victim, seconds)
            self.counts["killed" if kills else "frozen"] += 1
            print(f"job {self.jobs_begun}: {victim} {'killed' if kills else 'frozen'}", flush=True)

    def kill_database(self, seconds):
        self.postgres.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
        time.sleep(seconds)
        self.postgres.control("start")

    def freeze(self, victim, seconds):
        if victim == "database":
            pid = (self.postgres.folder / "data/postmaster.pid").read_text().split()[0]
            process = psutil.Process(int(pid))
        else:
            process = self.storage if victim == "storage" else self.process_of(victim)
        with ExitStack() as stack:
            for each in (process, *process.children()):
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
                    stack.callback(self.resume, each)
            time.sleep(seconds)

    def resume(self, process):
        with suppress(psutil.NoSuchProcess):
            process.resume()

    def process_of(self, part):
        return psutil.Process(self.parts[part].process.pid)

    def settled_memory(self):
        time.sleep(5)
        return {part: self.process_of(part).memory_info().rss for part in self.parts}


def ends_in_the_audit_trail(gateway):
    ends, query = Counter(), {"action": "job.end", "limit": 1000, "cursor": 0}
    while query["cursor"] is not None:
        page = Lims(gateway).call("GET", "/audit", params=query)
        ends.update(entry["subject"] for entry in page["items"])
        query["cursor"] = page["next"]
    return ends


def soak(gateway, faults, count, seed):
    deadline, kinds = time.monotonic() + LONGEST_RUN_SECONDS, kinds_of_job()
    callers = [Caller(gateway, name, deadline) for name in CALLERS]
    add_panel(gateway, "lab")
    # Two rounds, so that both workers have loaded what each kind of job needs.
    for round in range(2):
        with ThreadPoolExecutor(JOBS_IN_FLIGHT) as pool:
            runs = {k: pool.submit(callers[0].run, f"{k} {round}", *kinds[k]) for k in kinds}
        quiet = {kind: run.result()[1] for kind, run in runs.items()}
    assert all(isinstance(quiet[kind], str) == kind.startswith("bad") for kind in kinds), quiet
    before = faults.settled_memory()
    weights = [0.25 if kind.startswith("bad") else 1 for kind in kinds]
    plan = random.Random(seed).choices(list(kinds), weights, k=count)

    def run(number):
        faults.jobs_begun = number
        return callers[number % len(callers)].run(str(number), *kinds[plan[number]])

    faults.kills_until = count / 2
    causing = threading.Thread(target=faults.run)
    causing.start()
    try:
        with ThreadPoolExecutor(JOBS_IN_FLIGHT) as pool:
            ids, outcomes = zip(*pool.map(run, range(count)), strict=True)
    finally:
        faults.over.set()
        causing.join()
    after = faults.settled_memory()
    ends = ends_in_the_audit_trail(gateway.wait())

    table("", "Result")
    row("Processes killed, and frozen", f"{faults.counts['killed']}, {faults.counts['frozen']}")
    logs = "".join(part.log.read_text() for part in faults.parts.values())
    reruns = logs.count("taking over a job"), logs.count("job put off")
    row("Attempts taken over from a worker, and tried again", "{}, {}".format(*reruns))
    for title, is_bad in (
        ("Jobs with good input that gave the quiet run's bytes", False),
        ("Jobs with bad input that gave the quiet run's error", True),
    ):
        pairs = [p for p in zip(plan, outcomes, strict=True) if p[0].startswith("bad") == is_bad]
        unlike = [(kind, outcome) for kind, outcome in pairs if outcome != quiet[kind]]
        row(title, f"{len(pairs) - len(unlike)} of {len(pairs)}", target="all", met=not unlike)
        for difference in unlike:
            print(*difference)
    once = sum(ends[job] == 1 for job in ids)
    row("Jobs that ended exactly once", f"{once} of {count}", target="all", met=once == count)
    growth, part = max((after[part] - before[part], part) for part in after)
    shown = f"{growth / 1e6:.0f} MB ({part})"
    row("The most that a process's memory grew", shown, target="50 MB", met=growth <= 50e6)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--home", help="a new folder, in which the servers' logs are kept")
    options = parser.parse_args()
    if not (weed := peer("weed", "SeaweedFS")):
        return
    with ExitStack() as stack:
        home = options.home or stack.enter_context(tempfile.TemporaryDirectory())
        postgres, storage = stack.enter_context(Postgres()), stack.enter_context(seaweedfs(weed))
        stores = {"database_url": postgres.new_database(), "storage_url": "s3://lab/seqbits"}
        gateway = stack.enter_context(Gateway(home, *SERVICES, **stores)).wait()
        parts = {"gateway": gateway, **gateway.services}
        for name in ("worker 1", "worker 2"):
            own = {"server": gateway.address, "lease_seconds": LEASE_SECONDS}
            parts[name] = stack.enter_context(Served(home, "worker", **own, **stores))
        soak(gateway, Faults(parts, postgres, storage, options.seed), options.jobs, options.seed)


if __name__ == "__main__":
    main()
