from mtp_study.cli.main import main

main()
