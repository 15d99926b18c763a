"""Tables and a heat map across samples: of a plate, or of any results with `seqbits merge`."""
