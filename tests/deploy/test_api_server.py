"""A real kube-apiserver judges the manifests."""

import secrets
import subprocess
from contextlib import ExitStack

import pytest
import trustme

from tests.servers import free_port, wait_until

PRODUCTION = {"SEQBITS_DATABASE_URL": "postgresql://db/seqbits", "SEQBITS_STORAGE_URL": "s3://b"}


@pytest.fixture(scope="module")
def kubectl(program, tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port = free_port()
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    trustme.CA().private_key_pem.write_to_path(folder / "key")
    commands = [
        f"{program('etcd')} --data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} "
        f"--advertise-client-urls={etcd} --listen-peer-urls={peer}",
        f"{program('kube-apiserver')} --etcd-servers={etcd} --secure-port={port} "
        "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none "
        "--cert-dir=certs --token-auth-file=tokens --authorization-mode=RBAC "
        "--service-cluster-ip-range=10.96.0.0/24 --service-account-issuer=https://127.0.0.1 "
        "--service-account-key-file=key --service-account-signing-key-file=key",
    ]

    def kubectl(*arguments):
        access = [f"--server=https://127.0.0.1:{port}", f"--token={token}", "--cache-dir=cache"]
        trust = ["--certificate-authority=certs/apiserver.crt", "--kubeconfig=/dev/null"]
        command = [program("kubectl"), *access, *trust, "--warnings-as-errors", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in commands:
            server = subprocess.Popen(command.split(), cwd=folder, stdout=log, stderr=log)
            stack.enter_context(server)
            stack.callback(server.kill)
        wait_until(lambda: kubectl("get", "--raw=/readyz").returncode == 0)
        yield kubectl


@pytest.mark.parametrize(("name", "variables"), [("trial", {}), ("production", PRODUCTION)])
def test_the_overlay_is_accepted_without_a_warning(kubectl, overlay, name, variables):
    folders, _ = overlay(name, **variables)
    for folder in folders:
        applied = kubectl("apply", "-k", folder)
        assert (applied.returncode, applied.stderr) == (0, "")
    # The namespace really is restricted, so a lax pod would have drawn a warning.
    lax = kubectl("create", "deployment", "lax", "--image=x", "-n=seqbits", "--dry-run=server")
    assert "restricted" in lax.stderr
