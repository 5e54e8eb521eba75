from pcgrl.cli.main import main

main()
