"""Does what `init` does in many repositories, through pull requests."""
