"""`cairn serve`: start the database, load the app, fork the workers, and stop them all at the end."""

import contextlib
import os
import socket
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cairn.errors import CairnError
from cairn_local import environment
from cairn_local.data_folder import DataFolder
from cairn_local.postgres import Postgres
from cairn_local.supervisor import Supervisor, listen
from cairn_shared import cores

if TYPE_CHECKING:
    import uvicorn

    from cairn_shared.services.backend import Backend

MOST_DEFAULT_WORKERS = 8


def serve(
    data: DataFolder, host: str, port: int, public_url: str | None, workers: int | None, files: Sequence[Path]
) -> None:
    environment.exit_on_signals(0)
    workers = workers or min(cores.count(), MOST_DEFAULT_WORKERS)
    if sys.stderr.isatty():  # a person is reading: show problems, not a line for each request
        os.environ.setdefault("POWERTOOLS_LOG_LEVEL", "WARNING")
    given = " ".join(filter(os.environ.get, environment.ELSEWHERE))
    with contextlib.ExitStack() as running:
        with environment.plain_errors(), data.turn():
            if not running.enter_context(data.claim()):
                raise data.in_use()
            listener = running.enter_context(listen(host, port))
            local_url = _address_of(listener)
            postgres = environment.own_postgres(data, workers)
            running.enter_context(environment.exported(data, postgres, public_url or local_url))
            if postgres:
                running.callback(postgres.stop)
            backend, config = _load_app_beside(postgres)

            from cairn_local import welcome, worker
            from cairn_shared.storage.migrate import migrate

            migrate(backend.settings.database_url)
            with contextlib.closing(backend.db):  # no connection or thread may cross a fork
                token = welcome.sign_in_owner(backend, local_url)
            data.note({"local_url": local_url, "public_url": backend.origin, "given": given})
        supervisor = Supervisor(listener, lambda channel: worker.Worker(config, channel).run(), workers)
        running.enter_context(supervisor)
        greeting = supervisor.fork(lambda: welcome.greet(backend, data, local_url, token, files))
        running.callback(greeting.kill)
        while not greeting.exitcode:
            supervisor.tick()
            if postgres:
                _revive(postgres)
        sys.exit(1)


def _load_app_beside(postgres: Postgres | None) -> tuple["Backend", "uvicorn.Config"]:
    """Import the app and load the masker's rules while PostgreSQL starts."""
    with ThreadPoolExecutor() as pool:
        started = pool.submit(postgres.start) if postgres else None

        from cairn_local import worker
        from cairn_local.app import create_app
        from cairn_shared.services.backend import current_backend

        backend = current_backend()
        backend.masker.warm()
        config = worker.configure(create_app())
    if postgres and started:
        started.result()
        postgres.wait_until_ready()
    return backend, config


def _revive(postgres: Postgres) -> None:
    """Meanwhile the workers answer 503."""
    if postgres.may_restart():
        click.echo(f"PostgreSQL stopped; {postgres.log} may say why. Starting it again.", err=True)
        try:
            postgres.start()
        except (CairnError, OSError) as error:
            click.echo(error, err=True)


def _address_of(listener: socket.socket) -> str:
    """Where this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
