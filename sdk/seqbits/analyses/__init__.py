"""Files in, result folder out. The command line and the job worker both run these."""
