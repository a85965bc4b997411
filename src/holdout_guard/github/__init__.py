"""GitHub: its API, and the events of Actions. Never imported on the commit path."""
