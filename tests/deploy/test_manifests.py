"""The suite works when each part starts from its manifest's own command and environment."""

import json
import re
import ssl
import subprocess
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

import seqbits
from seqbits.panels import NewReference
from seqbits.settings import ClientSettings
from seqbits_gateway.settings import GatewaySettings, WorkerSettings
from tests.calls import random_dna
from tests.deploy.pods import Cluster
from tests.name_server import NameServer
from tests.servers import wait_until

MONITORING = Path(__file__).parents[2] / "deploy/monitoring"
CALLBACKS = f"http://admin@127.0.0.1:9=whsec_{'A' * 43}="
GENOME = random_dna(20_000)


@pytest.fixture(scope="module", params=["trial", "production"])
def cluster(request, overlay, postgres, tmp_path_factory):
    with ExitStack() as stack:
        variables = {}
        if request.param == "production":
            storage = request.getfixturevalue("s3_environment")
            ca = postgres.offer_tls()
            url = f"{postgres.new_database()}?sslrootcert=system"
            variables = {
                "SEQBITS_DATABASE_URL": url,
                "SEQBITS_EXTRA_CA": str(ca),
                "SEQBITS_CALLBACK_HOSTS": CALLBACKS,
                **storage,
            }
        (_, secrets), objects = overlay(request.param, **variables)
        if request.param == "production":
            ca.unlink()  # The pods must use their own copy.
        names = stack.enter_context(NameServer())
        cluster = Cluster(objects, tmp_path_factory.mktemp("pods"), names, stack)
        cluster.ca, cluster.token = (
            secrets / "ca.crt",
            (secrets / "admin-token").read_text().strip(),
        )
        if request.param == "trial":
            start_own_database(cluster, postgres)
        cluster.start(outside={"@postgres:5432": f"@127.0.0.1:{postgres.port}"})
        yield cluster


def start_own_database(cluster, postgres):
    """What PostgreSQL's image does with its variables."""
    [container] = cluster.objects["StatefulSet", "postgres"]["spec"]["template"]["spec"][
        "containers"
    ]
    variables = {entry["name"]: entry for entry in container["env"]}
    user, secret = variables["POSTGRES_USER"]["value"], variables["POSTGRES_PASSWORD"]
    reference = secret["valueFrom"]["secretKeyRef"]
    database = cluster.data("Secret", reference["name"])
    assert f"//{user}:{database[reference['key']]}@" in database["url"]
    for program in "createuser", "createdb":
        owner = ["-O", user] if program == "createdb" else []
        postgres.run(
            program, "-h", "127.0.0.1", "-p", str(postgres.port), "-U", "postgres", *owner, user
        )


@pytest.fixture
def client(cluster):
    settings = ClientSettings(tls_ca=cluster.ca, token=cluster.token)
    with seqbits.connect(cluster.target("gateway", "grpc"), settings=settings) as client:
        yield client


def test_the_three_analyses_run(client):
    [track] = client.profile({"twice": GENOME * 2})
    assert track.bits.mean() < 1
    assert client.build_motif(["AC", "AG"]).information.tolist() == [2, 1]
    client.add_to_panel("p", [NewReference("a", {"a": GENOME}, "d__Bacteria;g__A;s__A b")])
    calls = client.classify({"read": GENOME[:150]}, "p").calls
    assert calls.taxa[calls.taxids[0]].name == "A b"


def test_a_job_runs_on_the_worker(cluster):
    address, port = cluster.endpoint("gateway", "https")
    trust = ssl.create_default_context(cafile=cluster.ca)
    headers = {"Authorization": f"Bearer {cluster.token}"}
    with httpx.Client(
        base_url=f"https://{address}:{port}/v1", verify=trust, headers=headers
    ) as http:

        def call(method, path, **options):
            reply = http.request(method, path, extensions={"sni_hostname": "gateway"}, **options)
            return reply.raise_for_status()

        file = call("POST", "/files", content=b">a\n" + GENOME).json()["id"]
        request = {"analysis": "profile", "inputs": {"sequences": [file]}}
        job = f"/jobs/{call('POST', '/jobs', json=request).json()['id']}"
        wait_until(lambda: call("GET", job).json()["state"] not in ("queued", "running"))
        assert call("GET", f"{job}/outputs/chrom.sizes").text == "a\t20000\n"


def test_every_variable_is_a_setting(cluster):
    known = {
        f"SEQBITS_{n.upper()}" for n in GatewaySettings.model_fields | WorkerSettings.model_fields
    }
    assert set(re.findall(r"SEQBITS_\w+", str(cluster.objects))) <= known


def test_alerts_and_dashboard_use_metrics_that_exist(cluster, client):
    list(client.profile({"a": GENOME}))
    exposed = ""
    for name, pod in cluster.pods.items():
        port = pod["metadata"]["annotations"]["prometheus.io/port"]
        with urllib.request.urlopen(f"http://{cluster.addresses[name]}:{port}/metrics") as page:
            exposed += page.read().decode()
    dashboard = json.loads((MONITORING / "dashboard.json").read_text())
    used = re.findall(r"seqbits_\w+", str(dashboard) + (MONITORING / "alerts.yaml").read_text())
    assert set(used) <= set(re.findall(r"^seqbits_\w+", exposed, re.MULTILINE))


def test_alerts_fire_when_they_should(program):
    checked = subprocess.run(
        [program("promtool"), "test", "rules", MONITORING / "alerts.test.yaml"]
    )
    assert checked.returncode == 0


def test_the_pods_get_every_setting_of_the_bucket_and_none_of_this_machines(overlay):
    wanted = {
        "SEQBITS_STORAGE_URL": "s3://lab",
        "AWS_ENDPOINT_URL": "https://127.0.0.1:9",
        "AWS_DEFAULT_REGION": "lab",
        "AWS_SESSION_TOKEN": "a/b+c==",
        "AWS_SERVER_SIDE_ENCRYPTION": "aws:kms",
        "AWS_SSE_KMS_KEY_ID": "key",
    }
    local = {"AWS_PROFILE": "me", "AWS_WEB_IDENTITY_TOKEN_FILE": "/home/me/token"}
    _, objects = overlay("production", SEQBITS_DATABASE_URL="postgresql://", **wanted, **local)
    assert Cluster(objects, None, None, None).data("Secret", "seqbits-storage") == wanted


def test_the_pods_get_a_copy_of_the_file_that_sslrootcert_names(overlay, tmp_path):
    (tmp_path / "ca.crt").write_text("authority\n")
    url = "postgresql://127.0.0.1/lab?sslrootcert={}&sslmode=verify-full"
    variables = {"SEQBITS_DATABASE_URL": url.format(tmp_path / "ca.crt")}
    _, objects = overlay("production", SEQBITS_STORAGE_URL="s3://lab", **variables)
    data = Cluster(objects, None, None, None).data
    assert data("Secret", "seqbits-database-ca") == {"ca.crt": "authority\n"}
    assert data("Secret", "seqbits-database") == {"url": url.format("/etc/seqbits/database/ca.crt")}


def test_every_pod_requests_disk_and_all_fit_postgresqls_connections(cluster):
    connections = 0
    for name, pod in cluster.pods.items():
        [container] = pod["spec"]["containers"]
        assert "ephemeral-storage" in container["resources"]["requests"]
        variables = {entry["name"]: entry.get("value") for entry in container["env"]}
        if "SEQBITS_DATABASE_URL" in variables:
            most = cluster.objects["HorizontalPodAutoscaler", name]["spec"]["maxReplicas"]
            # maxSurge does not count terminating pods, and all old ones may still be draining.
            connections += 2 * most * int(variables["SEQBITS_DATABASE_CONNECTIONS"])
    # Of 100, PostgreSQL keeps 3 for superusers, and backups and monitoring need a few.
    assert 0 < connections <= 90
