"""The sites that SNPs and short indels make or break."""
