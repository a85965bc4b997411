"""Encrypts a set with age, and decrypts it: into a private folder for a read, or for an owner who must edit it."""
