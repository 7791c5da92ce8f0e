from momentfinder.cli.app import main

main()
