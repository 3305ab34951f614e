from ecgen.cli.main import main

main()
