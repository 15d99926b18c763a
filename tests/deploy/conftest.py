import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.servers import SEQBITS

K8S = Path(__file__).parents[2] / "deploy/k8s"


@pytest.fixture(scope="session")
def overlay(program, tmp_path_factory):
    """The folders to apply for an overlay, as its user makes them, and the objects in them."""
    kubectl, _ = program("kubectl"), program("openssl")

    def overlay(name, **variables):
        secrets = tmp_path_factory.mktemp(name) / "secrets"
        path = f"{Path(SEQBITS).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(
            [K8S / "make-secrets", name, secrets], env={"PATH": path, **variables}, check=True
        )
        folders = [K8S / "overlays" / name, secrets]
        rendered = [subprocess.check_output([kubectl, "kustomize", folder]) for folder in folders]
        return folders, [item for text in rendered for item in yaml.safe_load_all(text)]

    return overlay
