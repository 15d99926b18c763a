"""Kernels that find the genes that share most 8-mers with an amplicon, and align it to them."""
