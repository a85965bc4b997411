"""One module for each command, with `configure(parser)` and `run(arguments)`. Its docstring is its `--help`."""
