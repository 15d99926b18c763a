"""Can a malformed HTTP request cause a server error?

Schemathesis generates requests from the OpenAPI description, and checks each reply against it.
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import python_peer, row, table, warm_gateway
from tests.lims import Lims, add_panel, reads

CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance"


def main():
    with warm_gateway("classify") as gateway, Lims(gateway) as lims:
        add_panel(gateway, "lab")
        lims.submit("kmers", {"sequences": [lims.upload(reads("Alpha one"))]})
        command = [Path(sys.executable).with_name("schemathesis"), "run"]
        command += [f"{gateway.url}/openapi.json", f"--checks={CHECKS}", "--seed=1"]
        command += ["--max-examples=25", "--phases=coverage,fuzzing"]
        command += [f"--header=Authorization: Bearer {gateway.token}"]
        done = subprocess.run(command, cwd=gateway.home, capture_output=True, text=True)
        requests = gateway.metric("seqbits_http_requests_total")
        errors = sum(
            gateway.metric("seqbits_http_requests_total", status=s) for s in ("500", "503")
        )
    if done.returncode:
        print(done.stdout, file=sys.stderr)
    python_peer("schemathesis")
    table("Requests", "Server errors")
    row(f"{requests:,.0f}", f"{errors:.0f}", target="0", met=not (errors or done.returncode))


if __name__ == "__main__":
    main()
