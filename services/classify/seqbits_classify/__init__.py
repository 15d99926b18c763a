"""Naive Bayes classification of reads, against versioned panels kept in SQL."""
