"""Real Git LFS, whose server is the bare repository ../origin.git."""


def commit_in_lfs(repo, name="model.bin", *lines):
    """Commits the file, with new content if any is given or it has none. Returns the content's id."""
    repo.git("remote", "set-url", "origin", (repo.path.parent / "origin.git").as_uri())
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "--filename", name)
    if lines or not (repo / name).exists():
        repo.write(name, *lines or ["weights"])
    repo.git("add", "--renormalize", ".")
    repo.save()
    return repo.sha(name)


def is_uploaded(repo, oid):
    return any((repo.path.parent / "origin.git").rglob(oid))
