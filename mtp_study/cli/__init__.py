"""The command line: a Hydra application and its subcommands."""
