"""`cairn share --follow`: sending a transcript while the agent writes it."""

import hashlib
import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cairn.api import Api, Backoff
from cairn.cli import report
from cairn.cli.terminal import counted, note, warn
from cairn.documents import Json, encode, ms_between, present
from cairn.errors import CairnError, Refused, Unavailable
from cairn.files import state_folder, write_private
from cairn.importers import Follower, Snapshot
from cairn.live import LiveRun
from cairn.masking import count_images, local_masker
from cairn_shared.domain.masking import mask_run_document

_POLL_S = 0.1
_REST_PER_WORK = 9
_LONGEST_PAUSE_S = 1.0
_CLOSING_PATIENCE_S = 10


def follow_file(api: Api, path: Path, fields: Json, *, as_json: bool) -> None:
    with _bookmark(api.origin, path) as bookmark:
        following = _Following(api, path, fields, bookmark)
        following.start()
        stop = _Stop()
        following.announce(as_json)
        try:
            following.run_until(stop)
        except Refused as refusal:
            if refusal.status == 404:
                bookmark.unlink(missing_ok=True)
            raise CairnError(f"Stopped following {path}. {refusal}") from refusal


class _Stop:
    """The first signal asks for a tidy end. A second Ctrl-C does not wait for it."""

    def __init__(self) -> None:
        self.asked = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # leave `nohup` be
                signal.signal(number, self._ask)

    def _ask(self, *_: object) -> None:
        self.asked = True
        signal.signal(signal.SIGINT, signal.default_int_handler)


class _Following:
    def __init__(self, api: Api, path: Path, fields: Json, bookmark: Path) -> None:
        self._api, self._path, self._fields, self._bookmark = api, path, fields, bookmark
        self._follower = Follower(path)
        self._masker = local_masker(api.limits.public_url)
        self._live = LiveRun(api, {}, warn)
        self._first: Snapshot | None = None
        self._resumed = False
        self._saved: Json = {}
        self._parts_told = 1
        self._spans = self._images = self._masked_in_spans = self._masked_in_header = 0

    def start(self) -> None:
        """Open the run, or find the one that an earlier process left. No span is sent yet, so the link comes first."""
        self._first = self._follower.poll()
        if not (self._first and self._first.header):
            note(f"Waiting for the first step in {self._path}.")
        while not (self._first and self._first.header):  # a run's start cannot change, and comes from that step
            time.sleep(_POLL_S)
            self._first = self._follower.poll()
        self._take_header(self._first)
        self._resumed = self._resume()
        self._live.flush(open_only=True)
        self._save()

    def announce(self, as_json: bool) -> None:
        run = self._live.runs[0]
        if as_json:
            report.print_json(report.where(run) | {"server": self._api.origin, "resumed": self._resumed})
        else:
            note(f"{'Resumed' if self._resumed else 'Following'} {self._path.name} to {self._api.origin}")
            report.print_link(run["url"])
        report.note_access(run)
        report.note_reach(run["url"])
        note("New steps are sent as they are written. Press Ctrl-C to close the run.")

    def run_until(self, stop: _Stop) -> None:
        self._api.patience_s = 0  # this loop does the retrying, so that it can go on reading and can be stopped
        backoff = Backoff()
        snapshot, self._first = self._first, None
        self._take(snapshot)
        pause_s = _POLL_S
        while not stop.asked:
            if backoff.is_over:
                self._flush(backoff)
            time.sleep(pause_s)
            began = time.process_time()
            snapshot = self._poll()
            # A look at a long session takes longer, and must not take the agent's core.
            pause_s = min(max(_POLL_S, _REST_PER_WORK * (time.process_time() - began)), _LONGEST_PAUSE_S)
            self._take(snapshot)
        self._take(self._poll(final=True))
        self._close()

    def _poll(self, *, final: bool = False) -> Snapshot | None:
        try:
            return self._follower.poll(final=final)
        except CairnError:
            self._close()  # nothing more can come from this file
            raise

    def _take_header(self, snapshot: Snapshot) -> None:
        self._live.header = snapshot.header | self._fields
        self._masked_in_header = mask_run_document(self._masker, self._live.header)

    def _take(self, snapshot: Snapshot | None) -> None:
        if snapshot is None:
            return
        for warning in snapshot.warnings:
            warn(warning)
        self._take_header(snapshot)
        spans, in_flight = list(map(dict, snapshot.spans)), list(map(dict, snapshot.in_flight))
        self._masked_in_spans += mask_run_document(self._masker, {"spans": spans})
        mask_run_document(self._masker, {"in_flight": in_flight})  # counted when they finish
        self._spans += len(spans)
        self._images += count_images(spans)
        self._live.queue(spans, in_flight)

    def _flush(self, backoff: Backoff) -> None:
        try:
            self._live.flush()
        except Unavailable as failure:
            if not backoff.failures:
                note(f"{failure} Steps are kept, and sent when it is back.")
            backoff.fail(failure)
        else:
            if backoff.failures:
                note(f"{self._api.origin} is back.")
            backoff.reset()
        self._save()

    def _close(self) -> None:
        self._api.patience_s = _CLOSING_PATIENCE_S
        try:
            self._live.close()
        except Unavailable as failure:
            raise CairnError(f"{failure} The run is still open; the same command will resume it.") from failure
        self._tell_parts()
        self._bookmark.unlink(missing_ok=True)
        masking = report.masking_summary(self._masked_in_header + self._masked_in_spans, self._images)
        note(f"Closed the run with {counted(self._spans - self._live.refused, 'span')}. {masking}")

    def _resume(self) -> bool:
        try:
            saved = json.loads(self._bookmark.read_bytes())
        except (FileNotFoundError, ValueError):
            return False
        started_at = self._live.header.get("started_at")
        try:
            run = self._api.get(f"/v1/runs/{saved['id']}", view="outline")
            if started_at and ms_between(run["started_at"], started_at):
                return False  # another session has since been written to this path
            self._live.resume(saved["id"], saved["unfinished"])
        except Refused as refusal:
            if refusal.status != 404:
                raise
            note("The run that this file was being sent to is gone, so a new one begins.")
            return False
        if access := present(self._fields, ("visibility", "expires_in_s")):
            self._live.runs[0].update(report.where(self._api.send("PATCH", f"/v1/artifacts/{run['id']}", access)))
        return True

    def _save(self) -> None:
        state = {"id": self._live.runs[0]["id"], "unfinished": list(self._live.in_flight)}
        if state != self._saved:
            write_private(self._bookmark, encode(state))
            self._saved = state
        self._tell_parts()

    def _tell_parts(self) -> None:
        for run in self._live.runs[self._parts_told :]:
            self._parts_told += 1
            note(f"The run goes on in part {self._parts_told}: {run['url']}")


@contextmanager
def _bookmark(origin: str, path: Path) -> Iterator[Path]:
    """The file that says which run this transcript is going to. One process holds it at a time."""
    name = hashlib.sha256(os.fsencode(f"{origin} {path.resolve()}")).hexdigest()[:32]
    folder = state_folder("following")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / f"{name}.lock", blocking=False, mode=0o600):
            yield folder / f"{name}.json"
    except Timeout:
        raise CairnError(f"Another `cairn share --follow` is already sending {path} to {origin}.") from None
    except OSError as error:
        raise CairnError(f"Cannot follow {path}: {error}.") from error
