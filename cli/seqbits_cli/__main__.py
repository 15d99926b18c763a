from seqbits_cli.main import main

main()
