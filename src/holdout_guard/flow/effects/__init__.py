"""The kinds of thing that a call of a library may do. `flow/table.py` says which call does which."""
