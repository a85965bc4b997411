"""A real Gitea on loopback, and this tool installed for the account that runs it."""

import base64
import http.client
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

SETTINGS = """\
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
[repository]
ROOT = {home}/repositories
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


@contextmanager
def running_gitea():
    if not shutil.which("gitea") or sys.platform == "win32":
        pytest.skip("needs gitea")
    with tempfile.TemporaryDirectory() as home, Gitea(Path(home)) as gitea:  # Only root may enter pytest's folders.
        yield gitea


class Gitea:
    def __init__(self, home):
        self.home, self._password = home, secrets.token_hex(12)
        self._account = {}
        if os.geteuid() == 0:  # Gitea does not run as root.
            self._account = {"user": "nobody", "group": 65534, "extra_groups": []}
        self._env = {"HOME": str(home), "USER": self._account.get("user", ""), "PATH": os.environ["PATH"]}
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            self.port = unused.getsockname()[1]
        (home / "app.ini").write_text(SETTINGS.format(home=home, port=self.port))
        if self._account:
            shutil.chown(home, "nobody")
            shutil.chown(home / "app.ini", "nobody")

    def install(self, source):
        """Root's own Python may lie in a folder that no other account can enter."""
        new_enough = "import sys; sys.exit(sys.version_info < (3, 11))"
        for python in (sys.executable, "/usr/bin/python3"):
            try:
                self.run(python, "-c", new_enough)
                break
            except (OSError, AssertionError):
                continue
        else:
            pytest.skip("needs a Python that Gitea's account may run")
        self.run(python, "-m", "venv", "--without-pip", "tool")
        install = [sys.executable, "-m", "pip", "--python", self.home / "tool", "install", "--quiet", "--no-compile"]
        subprocess.run([*install, source.path], check=True, umask=0o022)

    def run(self, *command, folder=None):
        options = {"cwd": folder or self.home, "env": self._env, "capture_output": True, "text": True}
        done = subprocess.run(command, **options, **self._account)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def admin(self, *arguments):
        return self.run("gitea", "--config", self.home / "app.ini", *arguments)

    def guard(self, name, *arguments):
        return self.run(self.home / "tool/bin/holdout-guard", *arguments, folder=self.folder(name))

    def folder(self, name):
        return self.home / f"repositories/ana/{name}.git"

    def url(self, name):
        return f"http://ana:{self._password}@127.0.0.1:{self.port}/ana/{name}.git"

    def new_token(self):
        return self.admin("admin", "user", "generate-access-token", "--username=ana", "--raw").split()[-1]

    def api(self, method, path, body=None):
        login = base64.b64encode(f"ana:{self._password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, f"/api/v1{path}", body and json.dumps(body), headers)
            return connection.getresponse().status
        finally:
            connection.close()

    def wait_for(self, path):
        """Gitea takes note of a push in the background."""
        for _ in range(600):
            if self.api("GET", path) == 200:
                return
            time.sleep(0.1)
        raise AssertionError(f"Gitea has no {path}")

    def __enter__(self):
        self.admin("migrate")
        self.admin(
            "admin",
            "user",
            "create",
            "--admin",
            "--username=ana",
            "--email=ana@example.com",
            f"--password={self._password}",
        )
        command = ["gitea", "--config", self.home / "app.ini", "web"]
        self._server = subprocess.Popen(
            command, cwd=self.home, env=self._env, stdout=subprocess.DEVNULL, **self._account
        )
        for _ in range(600):
            try:
                self.api("GET", "/version")
                return self
            except ConnectionError:
                assert self._server.poll() is None
                time.sleep(0.1)
        self.__exit__()
        raise AssertionError("Gitea did not start")

    def __exit__(self, *_):
        self._server.kill()
        self._server.wait()
