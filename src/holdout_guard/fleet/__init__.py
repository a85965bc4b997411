"""Works on many repositories: does what `init` does in each through a pull request, or says where each stands."""
