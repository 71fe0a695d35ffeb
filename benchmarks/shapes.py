"""Runs and texts of other shapes than the workload's."""

import base64
import json
import random
from collections.abc import Callable

import httpx

from benchmarks.timing import heading, ms, row, timed
from benchmarks.workload import Trace, generate, text
from cairn_shared.domain.masking import Masker
from tests.api.runs import append, close, create, follow, ok, span, step
from tests.support.servers import Server

_CYRILLIC = {ord("a") + n: 0x430 + n for n in range(26)}
TEXTS: dict[str, Callable[[random.Random], str]] = {
    "Prose": lambda rng: text(rng, 2_000),
    "Terminal colours": lambda rng: f"\x1b[3{rng.randrange(8)}m{text(rng, 8)}\x1b[0m ",
    r"JSON with every letter as `\uXXXX`": lambda rng: json.dumps(text(rng, 2_000).translate(_CYRILLIC)),
    "Text in base64": lambda rng: base64.encodebytes(text(rng, 5_700).encode()).decode(),
    'A near miss every 40 bytes, as in `{"token": "word", …}`': lambda rng: json.dumps(
        {"token": "word", "logprob": -rng.randrange(100)}
    ),
    "A secret on every line": lambda rng: f"API_KEY={rng.randbytes(16).hex()}\n",
}


def under_a_root(client: httpx.Client, count: int) -> list[float]:
    """A live agent whose outermost step is in flight throughout, so that all the others are pending."""
    run = create(client, mode="open")
    ok(append(client, run, in_flight=[step("root")]))

    def record() -> None:
        for name in map(str, range(count // 20)):
            children = (span(f"{name}.{n}", parent=name, output="x y " * 1_000) for n in range(19))
            ok(append(client, run, *children, in_flight=[step(name) | {"parent_span_id": "root"}]))
            ok(append(client, run, span(name, parent="root")))

    def join() -> None:
        next(name for name, _ in follow(client, run) if name == "stats")

    return [timed(record), timed(join)]


def redaction(client: httpx.Client, count: int) -> list[float]:
    run = create(client, mode="open")
    for first in range(0, count, 100):
        outputs = (f"{run} {n} sesame " + "some words " * 1_600 for n in range(first, first + 100))
        ok(append(client, run, *(span(f"{first}.{n}", output=output) for n, output in enumerate(outputs))))
    close(client, run)
    return [timed(lambda: ok(client.post(f"/v1/artifacts/{run}/redact", json={"text": "sesame"})))]


def lone_spans(client: httpx.Client, count: int) -> list[float]:
    """Model calls that are traced with no span around them, so that each is a trace."""
    traces = [Trace(generate(seed, 1)).pages()[0] for seed in range(count)]
    # Protobuf messages merge when they are joined, and 512 is an exporter's default batch.
    batches = [b"".join(traces[first : first + 512]) for first in range(0, count, 512)]

    def export() -> None:
        for batch in batches:
            answer = client.post("/v1/traces", content=batch, headers={"Content-Type": "application/x-protobuf"})
            assert not answer.raise_for_status().content

    return [timed(export)]


def main() -> None:
    heading("Work", "2,400 spans", "9,600 spans", "Ratio per span")
    names = (
        "Record steps of 20 spans under a step in flight",
        "Join that run's stream",
        "Redact a blob in each span",
        "Export each span as its own trace, 512 at a time",
    )
    with Server() as server:
        client, shapes = server.client("bench"), (under_a_root, redaction, lone_spans)
        sizes = [[seconds for shape in shapes for seconds in shape(client, count)] for count in (2_400, 9_600)]
    for name, small, large in zip(names, *sizes, strict=True):
        row(name, ms(small), ms(large), f"{large / small / 4:.2f}×")

    heading("Masking", "A megabyte")
    masker, rng = Masker(), random.Random(1)
    masker.warm()
    for name, piece in TEXTS.items():
        sample = bytearray()
        while len(sample) < 10**6:
            sample += piece(rng).encode()
        row(name, ms(timed(lambda sample=sample: masker.mask([bytes(sample)]))))


if __name__ == "__main__":
    main()
