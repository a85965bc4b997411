"""Keeps a set out of reach, hidden or encrypted, and opens it for a read."""

# The marks of open reads lie in this folder of ours in the git directory. These names are not in `marks`, so that the
# commit hook can look for a mark and load nothing more.
MARKS_FOLDER = "running"
NOTE_ENDING = ".json"
