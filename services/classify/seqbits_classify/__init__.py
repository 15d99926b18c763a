"""Classification of reads by taxon, against versioned panels kept in SQL."""
