"""Git's settings."""

from holdout_guard.git.process import Git, split_records


class Config:
    def __init__(self, git: Git) -> None:
        self._git = git

    def get(self, key: str) -> str | None:
        return self._git.optional("config", "--get", key)

    def is_on(self, key: str) -> bool:
        return self._git.optional("config", "--type=bool", key) == "true"

    def scoped_paths(self, key: str) -> list[tuple[str, str]]:
        """Returns each (scope, value) of a setting that holds a path, in the order in which git reads them."""
        fields = self._values("--show-scope", "--type=path", "--get-all", key)
        return list(zip(fields[::2], fields[1::2], strict=True))

    def local(self, key: str) -> list[str]:
        return self._values("--local", "--get-all", key)

    def set_local(self, key: str, values: list[str]) -> None:
        if self.local(key) == values:
            return
        if not values:
            self._git.run("config", "--local", "--unset-all", key)
            return
        first, *others = values
        self._git.run("config", "--local", "--replace-all", key, first)
        for value in others:
            self._git.run("config", "--local", "--add", key, value)

    def _values(self, *arguments: str) -> list[str]:
        return split_records(self._git.optional("config", "-z", *arguments) or "")
