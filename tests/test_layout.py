from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
GENERATED = ROOT / "sdk/seqbits/v1"


def test_no_folder_of_the_source_has_more_than_16_modules():
    modules = Counter(
        path.parent
        for top in ("sdk", "services", "gateway", "cli")
        for path in (ROOT / top).rglob("*.py")
        if path.name != "__init__.py" and path.parent != GENERATED
    )
    [(fullest, count)] = modules.most_common(1)
    assert count <= 16, f"split {fullest}"
