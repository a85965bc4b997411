# The tools come from .venv, which `make lint` sets up, so the hooks and CI run the same versions.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and import-linter
        entry: make --silent lint
        language: system
        pass_filenames: false
        types: [python]
