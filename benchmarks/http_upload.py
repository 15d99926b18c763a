"""Does a large upload need more memory?"""

import hashlib
import random

from benchmarks.measuring import row, table, warm_gateway
from tests.lims import Lims

BLOCK = random.Random(0).randbytes(1_000_000)
MOST_GROWTH = 50e6


def main():
    with warm_gateway("classify") as gateway, Lims(gateway) as lims:
        process = gateway.processes()[0]

        def peak_during_upload(megabytes):
            digest, sizes = hashlib.sha256(), []

            def blocks():
                for _ in range(megabytes):
                    digest.update(BLOCK)
                    sizes.append(process.memory_info().rss)
                    yield BLOCK

            assert lims.call("POST", "/files", content=blocks())["sha256"] == digest.hexdigest()
            return max(sizes)

        small, large = peak_during_upload(100), peak_during_upload(2000)
    table("Upload", "The gateway's peak memory")
    row("0.1 GB", f"{small / 1e6:.0f} MB")
    row(
        "2 GB",
        f"{large / 1e6:.0f} MB",
        target=f"under {MOST_GROWTH / 1e6:.0f} MB more",
        met=large - small < MOST_GROWTH,
    )


if __name__ == "__main__":
    main()
