"""Kernels that compare amplicons with every reference of a panel, by the 8-mers they share."""
