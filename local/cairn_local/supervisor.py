"""Forks the workers, replaces those that die, and gives each new connection to the one with the fewest.

Workers that accept for themselves, on one socket or with SO_REUSEPORT, often leave a few keep-alive
clients on a single core. And as only this process holds the port, killing it frees the port at once.
"""

import contextlib
import dataclasses
import errno
import gc
import multiprocessing
import resource
import selectors
import signal
import socket
import sys
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

import click

from cairn.errors import CairnError
from cairn_shared import cores

TICK_S = 0.25
STOP_TIMEOUT_S = 6
STALLED_READER_MS = 30_000
FORK = multiprocessing.get_context("fork")


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CairnError(
                f"Port {port} is in use. If that is Cairn, share with `cairn share`; else choose another --port."
            ) from error
        raise CairnError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    if sys.platform == "linux":  # drop a reader that has stopped reading; connections inherit this
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALLED_READER_MS)
    listener.setblocking(False)
    return listener


@dataclasses.dataclass(eq=False)
class Child:
    process: BaseProcess
    channel: socket.socket
    number: int
    connections: int = 0


class Supervisor:
    def __init__(self, listener: socket.socket, work: Callable[[socket.socket], None], workers: int) -> None:
        self.listener, self.work, self.workers = listener, work, workers
        self.children: list[Child] = []
        self.selector = selectors.DefaultSelector()
        self.selector.register(listener, selectors.EVENT_READ)

    def __enter__(self) -> "Supervisor":
        _allow_many_connections()
        gc.freeze()  # a collection would write to, and so copy, the pages that the workers share
        self._fill()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.close()
        self.selector.close()
        for child in self.children:
            child.channel.close()
        deadline = time.monotonic() + STOP_TIMEOUT_S
        for child in self.children:
            child.process.join(max(0, deadline - time.monotonic()))
            child.process.kill()
            child.process.join()

    def tick(self) -> None:
        """Hand out connections for a moment, then replace the workers that died."""
        deadline = time.monotonic() + TICK_S
        while (left := deadline - time.monotonic()) > 0:
            ready = [key.data for key, _ in self.selector.select(left)]
            for child in filter(None, ready):
                self._hear(child)
            if None in ready:
                self._hand_out()
        self._fill()

    def fork(self, job: Callable[[], None]) -> BaseProcess:
        """Run `job` in a process that holds neither the port nor a worker's channel."""

        def run() -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            self.listener.close()
            self.selector.close()
            for child in self.children:
                child.channel.close()
            job()

        process = FORK.Process(target=run, daemon=True)
        process.start()
        return process

    def _fill(self) -> None:
        while len(self.children) < self.workers:
            self._start_worker()

    def _start_worker(self) -> None:
        ours, theirs = socket.socketpair()
        number = min(set(range(self.workers)) - {child.number for child in self.children})

        def work() -> None:
            ours.close()
            if self.workers == cores.count():  # with any other number, the system spreads them better
                cores.keep_to_one(number)
            self.work(theirs)

        with theirs:
            child = Child(self.fork(work), ours, number)
        ours.setblocking(False)
        self.children.append(child)
        self.selector.register(ours, selectors.EVENT_READ, child)

    def _hear(self, child: Child) -> None:
        with contextlib.suppress(ConnectionError):
            if closed := child.channel.recv(4096):
                child.connections -= len(closed)
                return
        self.selector.unregister(child.channel)
        self.children.remove(child)
        child.channel.close()
        child.process.kill()
        child.process.join()
        click.echo(f"A worker ended with status {child.process.exitcode}. Starting another.", err=True)

    def _hand_out(self) -> None:
        try:
            connection, _ = self.listener.accept()
        except OSError:  # the client has left already
            return
        with connection:
            while not self._give(connection):  # every worker is far behind; the rest wait in the backlog
                time.sleep(TICK_S)
                for child in [each for each in self.children if not each.process.is_alive()]:
                    self._hear(child)
                self._fill()

    def _give(self, connection: socket.socket) -> bool:
        for child in sorted(self.children, key=lambda each: each.connections):
            with contextlib.suppress(OSError):
                socket.send_fds(child.channel, [b"+"], [connection.fileno()])
                child.connections += 1
                return True
        return False


def _allow_many_connections() -> None:
    """Each live viewer holds a connection, and the usual soft limit is 256 or 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
