"""A reader for each language. Each records what it finds in a `FileFacts`."""
