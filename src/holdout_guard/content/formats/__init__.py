"""One reader or editor for each format that another program defines."""
