"""Real Cairn servers in processes of their own, with their own data and configuration folders."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

import httpx
import psutil

from cairn_local.postgres import Postgres
from cairn_shared.services.backend import Backend
from cairn_shared.services.tokens import issue_token
from cairn_shared.settings import Settings
from cairn_shared.storage.migrate import migrate
from tests.support import is_foreign
from tests.support.s3 import DUMMY_AWS, Bucket

ROOT = Path(__file__).parents[2]
CAIRN = str(Path(sys.executable).with_name("cairn"))
NO_RATE_LIMIT = {"CAIRN_RATE_LIMIT_PER_S": "100000", "CAIRN_RATE_LIMIT_BURST": "100000"}
Result = TypeVar("Result")


def free_port() -> int:
    """A closed connection lingers on it for a minute, in which the system hands it to no one else."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], Result], what: str = "the condition", timeout: float = 90) -> Result:
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}.")
        time.sleep(0.03)
    return result


def kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(is_alive, processes)), "killed processes to end")


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Server:
    """`cairn serve`. Without CAIRN_DATABASE_URL among its settings, it runs its own PostgreSQL.

    Use it as a context manager. A setting of None is left unset.
    """

    via = "http"

    def __init__(self, *args: object, bucket: Bucket | None = None, data: Path | None = None, **settings: object):
        self.home = Path(tempfile.mkdtemp(prefix="cairn-test-"))
        self.args, self.bucket, self.data, self.port = args, bucket, data or self.home / "data", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not is_foreign(name)}
        folders = {f"XDG_{kind.upper()}_HOME": self.home / kind for kind in ("config", "state", "data")}
        chosen = inherited | folders | DUMMY_AWS | NO_RATE_LIMIT | {"CAIRN_WORKERS": 2}
        chosen |= (bucket.env if bucket else {}) | settings
        self.env = {name: str(value) for name, value in chosen.items() if value is not None}
        self.process: subprocess.Popen[bytes] | None = None
        self._tokens: dict[tuple[str, bool], str] = {}
        self._cleanup = contextlib.ExitStack()
        self.database_url = self.env.get("CAIRN_DATABASE_URL") or self._cleanup.enter_context(
            Postgres(self.data / "postgres").url()
        )

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()
        self.stop()
        kill(self.postgres_processes())
        shutil.rmtree(self.home, ignore_errors=True)

    def command(self) -> list[str]:
        return [CAIRN, "serve", "--port", str(self.port), "--data-dir", str(self.data), *map(str, self.args)]

    def start(self) -> None:
        with (self.home / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(), env=self.env, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        wait_for(lambda: self.process.poll() is not None or self.is_healthy(), "the server to start")
        if self.process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{self.log()[-4000:]}")

    def is_healthy(self) -> bool:
        try:
            return httpx.get(f"{self.url}/healthz", verify=False, trust_env=False).status_code == 200
        except httpx.TransportError:
            return False

    def stop(self) -> None:
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(40)
            except subprocess.TimeoutExpired:
                self.crash()
                raise

    def crash(self) -> None:
        """SIGKILL the server and all that it started."""
        kill(self.processes())
        self.process.wait()
        kill(self.postgres_processes())

    def processes(self) -> list[psutil.Process]:
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def postgres_processes(self) -> list[psutil.Process]:
        """Those of its own PostgreSQL, which outlive a killed server. Each works in the cluster's folder."""
        folder = str((self.data / "postgres").resolve())
        return [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == folder]

    def log(self) -> str:
        return (self.home / "server.log").read_text(errors="replace")

    def token(self, user: str, admin: bool = False) -> str:
        """The user's token, with every scope. Asking again gives the same one."""
        if (user, admin) not in self._tokens:
            backend = Backend(Settings(database_url=self.database_url))
            with contextlib.closing(backend.db):
                self._tokens[user, admin] = issue_token(backend, user, admin=admin)
        return self._tokens[user, admin]

    def client(self, user: str | None = None) -> httpx.Client:
        """A client of that user, or an anonymous one. It is closed with the server."""
        headers = {"Authorization": f"Bearer {self.token(user)}"} if user else {}
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=60, follow_redirects=True, trust_env=False, verify=False
        )
        self._cleanup.callback(client.close)
        return client

    def cli(self, *args: object, input: str | None = None, **env: object) -> subprocess.CompletedProcess[str]:
        """Run `cairn`, signed in to this server as `owner`."""
        chosen = {name: str(value) for name, value in (self.env | env).items() if value is not None}
        command = [CAIRN, *map(str, args)]
        return subprocess.run(command, env=chosen, input=input or "", capture_output=True, text=True, timeout=120)

    def blob_bytes(self) -> list[bytes]:
        """Every stored blob."""
        if self.bucket:
            return list(self.bucket.contents().values())
        folder = Path(self.env.get("CAIRN_BLOB_DIR", self.data / "blobs"))
        found = []
        for file in filter(Path.is_file, folder.rglob("*")):
            with contextlib.suppress(FileNotFoundError):  # the reaper took it
                found.append(file.read_bytes())
        return found


class LambdaServer(Server):
    """The Lambda handlers behind a local API Gateway. It needs a bucket and CAIRN_DATABASE_URL."""

    via = "lambda"

    def command(self) -> list[str]:
        return [sys.executable, "-m", "tests.support.gateway", "--port", str(self.port)]

    def start(self) -> None:
        self.env.setdefault("CAIRN_PUBLIC_URL", self.url)
        migrate(self.database_url)
        super().start()
        sign_in = "import sys, cairn.config; cairn.config.save_credential(sys.argv[1], input())"
        command = [sys.executable, "-c", sign_in, self.url]
        subprocess.run(command, env=self.env, input=self.token("owner"), text=True, check=True)
