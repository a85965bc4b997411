"""The HTML pages. Their markup and styles are in `templates/`."""
