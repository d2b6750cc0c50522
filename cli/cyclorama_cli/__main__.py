from cyclorama_cli.main import main

main()
