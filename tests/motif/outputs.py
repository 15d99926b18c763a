"""Reading a result folder."""

import csv
import json


def table(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def result_in(folder):
    return json.loads((folder / "result.json").read_text())
