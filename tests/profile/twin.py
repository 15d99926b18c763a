"""The method, written as plainly as it can be, for the kernels to be compared with."""

import math
import random
from collections import Counter

import numpy as np

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(text):
    return text.translate(COMPLEMENT)[::-1]


def random_dna(length, seed, gc=0.5):
    weights = 1 - gc, gc, gc, 1 - gc
    return "".join(random.Random(seed).choices("ACGT", weights, k=length))


class Model:
    def __init__(self, spec):
        self.spec = spec
        self.counts = Counter()
        self.restart()

    def restart(self):
        self.context = "A" * self.spec.order

    def counts_after(self, context):
        return {base: self.counts[context + base] for base in "ACGT"}

    def probability(self, base):
        return estimate(self.counts_after(self.context), base, self.spec.alpha)

    def update(self, base):
        word = self.context + base
        self.counts[word] += 1
        if self.spec.inverted_repeats:
            self.counts[reverse_complement(word)] += 1
        self.context = word[1:]


class TolerantModel:
    def __init__(self, model):
        self.model = model
        self.following = False

    def probability(self, base):
        if not self.following:
            self.context, self.misses = self.model.context, []
        counts = self.model.counts_after(self.context)
        predicted = max(base + "ACGT", key=counts.get)
        hit = predicted == base and counts[base] > 0
        self.misses = [*self.misses, not hit][-16:]
        self.following = sum(self.misses) <= 8 if self.following else hit
        self.context = self.context[1:] + predicted
        return estimate(counts, base, self.model.spec.tolerant_alpha)


def estimate(counts, base, alpha):
    return (counts[base] + alpha) / (sum(counts.values()) + 4 * alpha)


def one_direction(text, given, parameters):
    models = [Model(spec) for spec in parameters.models]
    for model in models:
        for base in given.replace("N", ""):
            model.update(base)
        model.restart()
    members = models + [TolerantModel(model) for model in models if model.spec.tolerant_alpha]
    log_weights = [0.0] * len(members)
    bits = []
    for base in text:
        if base == "N":
            bits.append(math.nan)
            continue
        chances = [member.probability(base) for member in members]
        weights = [2 ** (log_weight - max(log_weights)) for log_weight in log_weights]
        bits.append(-math.log2(math.fsum(map(float.__mul__, weights, chances)) / sum(weights)))
        log_weights = [
            parameters.gamma * log_weight + math.log2(chance)
            for log_weight, chance in zip(log_weights, chances, strict=True)
        ]
        for model in models:
            model.update(base)
    return np.array(bits)


def raw_profile(records, given, parameters):
    """The bits of each base of all the records, end to end."""
    if parameters.each_record and len(records) > 1:
        return np.concatenate([raw_profile([record], given, parameters) for record in records])
    text, ways = "".join(records), []
    if parameters.direction != "backward":
        ways.append(one_direction(text, given, parameters))
    if parameters.direction != "forward":
        backward = one_direction(reverse_complement(text), reverse_complement(given), parameters)
        ways.append(backward[::-1])
    return np.min(ways, axis=0)


def smoothed(raw, window, step):
    """The bins of one record."""
    padding = np.full(window // 2, np.nan)
    padded, weights = np.concatenate([padding, raw, padding]), np.blackman(window)
    bins = []
    for start in range(0, len(raw), step):
        middle = (start + min(start + step, len(raw))) // 2
        values = padded[middle : middle + window]
        known = ~np.isnan(values)
        is_gap = np.isnan(raw[middle])
        bins.append(np.nan if is_gap else np.average(values[known], weights=weights[known]))
    return np.array(bins)


def regions(bins, length, step, threshold, min_length):
    """The start, end and mean bits of each region of one record."""
    runs = []
    for start, bits in zip(range(0, length, step), bins.tolist(), strict=True):
        end = min(start + step, length)
        if bits < threshold:
            first, _, total = runs.pop() if runs and runs[-1][1] == start else (start, 0, 0)
            runs.append((first, end, total + bits * (end - start)))
    return [(a, b, total / (b - a)) for a, b, total in runs if b - a >= min_length]
