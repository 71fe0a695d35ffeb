"""Whether cost grows with the work only, and what starting and idling cost."""

import argparse
import functools
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import psycopg

from benchmarks.timing import heading, median_s, ms, row, timed
from benchmarks.workload import generate, rest_spans, write_transcript
from tests.api.runs import append, close, create, log, ok, read, span
from tests.support.servers import CAIRN, Server

MB = 10**6


def pages_of(spans: list[dict]) -> list[bytes]:
    return [json.dumps({"spans": spans[first : first + 500]}).encode() for first in range(0, len(spans), 500)]


def fill(client: httpx.Client, pages: list[bytes]) -> str:
    run = create(client, mode="open")
    for page in pages:
        ok(client.post(f"/v1/runs/{run}/spans", content=page, headers={"Content-Type": "application/json"}))
    return run


def pss(server: Server) -> int:
    return sum(process.memory_full_info().pss for process in {*server.processes(), *server.postgres_processes()})


def ratio(name: str, small: float, large: float, target: float, show=ms) -> None:
    row(name, show(small), show(large), f"{large / small:.2f}×", f"{target}×")


def appends(server: Server, seed: int) -> None:
    client = server.client("bench")
    empty, full = create(client, mode="open"), fill(client, pages_of(rest_spans(generate(seed, 9_500))))
    pairs = [
        [
            timed(lambda run=run, n=n: ok(append(client, run, span(f"x{n}", 1, 1, output="done"))))
            for run in (empty, full)
        ]
        for n in range(200)
    ]
    ratio("Append a span: to an empty run, to 9,500 spans", *map(statistics.median, zip(*pairs, strict=True)), 1.3)


def long_runs(seed: int) -> None:
    """Each run has its own server, so that the peak of memory is that run's. The sizes take turns, three times."""
    pages = {count: pages_of(rest_spans(generate(seed, count))) for count in (10_000, 100_000)}
    samples: dict[int, list[list[float]]] = {count: [] for count in pages}
    for count in [*pages] * 3:
        with Server(CAIRN_MAX_SPANS_PER_RUN=count, CAIRN_WORKERS=1) as server:
            samples[count].append([each / count for each in _write_and_read(server, pages[count])])
    figures = [list(map(statistics.median, zip(*each, strict=True))) for each in samples.values()]
    for name, small, large in zip(("Write", "Read"), *figures, strict=False):
        ratio(f"{name}, per span: 10,000 spans, 100,000", small, large, 1.5, lambda s: f"{s * 1e6:.0f} µs")
    ratio("Peak memory, per span: the same", figures[0][2], figures[1][2], 1.5, lambda size: f"{size:,.0f} B")


def _write_and_read(server: Server, pages: list[bytes]) -> tuple[float, float, int]:
    client, runs = server.client("bench"), []
    create(client)
    worker = next(each for each in server.processes()[1:] if each.net_connections("tcp"))  # it holds that connection
    before = worker.memory_info().rss
    write = timed(lambda: (runs.append(fill(client, pages)), close(client, runs[0])))
    reading = timed(lambda: (read(client, runs[0], view="outline"), log(client, runs[0])))
    status = dict(line.split(":") for line in Path(f"/proc/{worker.pid}/status").read_text().splitlines())
    return write, reading, int(status["VmHWM"].split()[0]) * 1024 - before


def many_runs(seed: int) -> None:
    """Two servers asked in turn, so that a drift in the machine's speed meets both."""
    spans, stores = rest_spans(generate(seed, 10)), []
    with Server() as few, Server() as many:
        for client in (few.client("many"), many.client("many")):
            *_, run = (create(client, spans, prompt="audit the repo") for _ in range(100))
            stores.append((client, run))
        _clone(many.database_url, run, 99_900)
        for name, work in (("Read a run", read), ("List your runs", lambda client, _: ok(client.get("/v1/artifacts")))):
            pairs = [[timed(functools.partial(work, *store)) for store in stores] for _ in range(201)]
            ratio(f"{name}: among 100 runs, among 100,000", *map(statistics.median, zip(*pairs, strict=True)), 1.5)


def _clone(database_url: str, run: str, copies: int) -> None:
    """In SQL, as this many requests would take minutes."""
    with psycopg.connect(database_url, autocommit=True) as db:
        ((pk,),) = db.execute("SELECT pk FROM artifacts WHERE id = %s", (run,))
        db.execute(
            """INSERT INTO artifacts (id, type, owner_id, visibility, channel)
               SELECT left(md5(n::text), 22), type, owner_id, visibility, 'clone'
               FROM artifacts, generate_series(1, %s) AS n WHERE pk = %s""",
            (copies, pk),
        )
        for table, key in (("runs", "pk"), ("spans", "run_pk")):
            names = [column.name for column in db.execute(f"SELECT * FROM {table} LIMIT 0").description]
            values = ["a.pk" if name == key else "NULL" if name == "output" else f"t.{name}" for name in names]
            db.execute(
                f"INSERT INTO {table} SELECT {', '.join(values)} FROM artifacts a, {table} t"
                f" WHERE a.channel = 'clone' AND t.{key} = %s ORDER BY a.pk",
                (pk,),
            )
        db.execute("CHECKPOINT")


def footprint(server: Server, seed: int, folder: Path) -> None:
    def cairn(*args: object) -> None:
        subprocess.run([CAIRN, *map(str, args)], env=server.env, check=True, capture_output=True)

    def restart() -> float:
        server.stop()
        return timed(server.start)

    heading("Work", "Measured", "Target")
    row("Restart to ready", ms(statistics.median(restart() for _ in range(3))), "3 s")
    time.sleep(3)
    row("Idle memory, with PostgreSQL (PSS)", f"{pss(server) / MB:.0f} MB", "325 MB")
    row("`cairn --help`", ms(median_s(lambda: cairn("--help"), 11)), "150 ms")
    small = write_transcript(folder / "small.jsonl", seed, 2 * MB)
    row("`cairn share`, 2 MB transcript", ms(median_s(lambda: cairn("share", small))), "1.5 s")

    large = write_transcript(folder / "large.jsonl", seed, 100 * MB)
    command = ["/usr/bin/time", "-f", "%e %M", CAIRN, "share", "--dry-run", str(large)]
    seconds, peak_kb = subprocess.run(command, env=server.env, capture_output=True, check=True).stderr.split()[-2:]
    row("Convert and mask a 100 MB transcript", f"{float(seconds)} s, {int(peak_kb) * 1024 / MB:.0f} MB", "5 s, 500 MB")

    client = server.client("bench")
    run = fill(client, pages_of(rest_spans(generate(seed, 10_000))))
    row("Search 10,000 spans", ms(median_s(lambda: ok(client.get(f"/v1/runs/{run}/search?q=not-there")))), "1 s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        footprint(server, seed, Path(folder))
        heading("Work", "Small", "Large", "Ratio", "Target")
        appends(server, seed)
    many_runs(seed)
    long_runs(seed)


if __name__ == "__main__":
    main()
