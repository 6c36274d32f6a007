from penchant_cli.main import main

main()
