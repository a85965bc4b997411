"""Says who owns a guarded path, and writes that into CODEOWNERS."""
