"""Today's servers on a home that `make_home.py` made."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.servers import SEQBITS, Gateway, environment, later_release


def unpack(name, folder):
    archive = Path(__file__).with_name("homes") / f"{name}.tar.xz"
    subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)


@contextmanager
def upgraded(name, folder):
    """A gateway and the classify service, but no worker yet."""
    unpack(name, folder)
    facts = json.loads((folder / "facts.json").read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(later_release(folder)))
        with Gateway(folder / "home", "classify") as gateway:
            release = name.partition("-")[0]
            yield SimpleNamespace(folder=folder, gateway=gateway.wait(), release=release, **facts)


def run(old, *arguments):
    env = environment(old.folder / "home", server=old.gateway.address, token=old.token)
    command = [SEQBITS, *arguments]
    return subprocess.run(command, cwd=old.folder, env=env, capture_output=True, text=True)
