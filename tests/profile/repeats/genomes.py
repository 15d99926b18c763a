"""Made-up genomes with repeats in known places."""

import random
from itertools import pairwise

from tests.profile.twin import random_dna, reverse_complement


def mutated(text, rate, seed, indels=0.0):
    chance, letters = random.Random(seed), []
    for base in text:
        draw = chance.random()
        if draw < indels:
            letters.append(chance.choice(["", base + chance.choice("ACGT")]))
        else:
            letters.append(
                chance.choice("ACGT".replace(base, "")) if draw < indels + rate else base
            )
    return "".join(letters)


def messy(seed):
    """Records of nested copies, arrays, palindromes and gaps, cut anywhere."""
    chance, text = random.Random(seed), random_dna(300, seed)
    for step in range(chance.randrange(40)):
        start, size = chance.randrange(len(text)), chance.choice([1, 3, 30, 200, 1500])
        piece = chance.choice(
            [
                text[start : start + size],
                text[-size:],
                random_dna(size, f"{seed}.{step}"),
                "N" * size,
            ]
        )
        piece = chance.choice(
            [piece, reverse_complement(piece), piece[:200] * chance.randrange(30)]
        )
        text += mutated(piece, chance.choice([0, 0.05, 0.2]), step, indels=chance.choice([0, 0.03]))
    cuts = sorted(chance.choices(range(len(text)), k=chance.choice([0, 3, 50])))
    return {f"r{n}": text[a:b] for n, (a, b) in enumerate(pairwise([0, *cuts, len(text)]))}


def planted(pieces, spacer=2000, seed=0):
    """The pieces with unique sequence around each, and the range of each."""
    text, ranges = "", []
    for number, piece in enumerate(pieces):
        text += random_dna(spacer, f"{seed}.{number}")
        ranges.append((len(text), len(text) + len(piece)))
        text += piece
    return text + random_dna(spacer, f"{seed}.end"), ranges
