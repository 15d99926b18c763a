"""The `seqbits` command."""
