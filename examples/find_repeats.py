"""Print each record's mean information and its repeats: find_repeats.py HOST:PORT FASTA"""

import sys

import seqbits

server, fasta = sys.argv[1:]
with seqbits.connect(server) as client:
    for track in client.profile(fasta):
        print(f"{track.name}\t{track.mean_bits:.3f} bits a base\t{len(track.regions)} regions")
