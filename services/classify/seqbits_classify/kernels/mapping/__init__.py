"""Finding where a sequence lies in a reference: look up its seeds, then compare the two.

A seed is a sampled, spaced k-mer. A hit is a place in the reference that has a seed of the query.
The hits of one gapless match share a diagonal: their place in the reference less that in the query.
"""
