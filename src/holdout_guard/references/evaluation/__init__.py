"""Works out which paths a program can name, by running it on what is known of its strings."""
