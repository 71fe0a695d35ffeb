"""Blocking work leaves the event loop free, and behaves as a call does."""

import asyncio
import contextlib
import gc
import threading
import weakref
from contextvars import ContextVar
from types import SimpleNamespace

import pytest

from cairn_shared.domain.errors import NotFound
from cairn_shared.http import context, threads
from cairn_shared.http.threads import in_thread


def test_work_sees_the_callers_context_and_gives_its_result_or_its_error():
    name = ContextVar("name")

    async def call():
        name.set("caller")
        with pytest.raises(ZeroDivisionError):
            await in_thread(divmod, 1, 0)
        return await in_thread(lambda suffix: name.get() + suffix, suffix="!")

    assert asyncio.run(call()) == "caller!"


def test_calls_run_side_by_side_up_to_the_limit_and_the_rest_wait(monkeypatch):
    monkeypatch.setattr(threads, "_room", asyncio.Semaphore(3))
    together, running, peaks = threading.Barrier(3, timeout=20), set(), []

    def work(number):
        running.add(number)
        together.wait()
        peaks.append(len(running))
        together.wait()
        running.remove(number)
        return number

    async def call():
        return await asyncio.gather(*(in_thread(work, number) for number in range(12)))

    assert asyncio.run(call()) == list(range(12))
    assert set(peaks) == {3}


def test_work_ends_though_its_caller_and_the_loop_are_gone():
    began, may_end, ended = threading.Event(), threading.Event(), threading.Event()

    async def abandon():
        call = asyncio.create_task(in_thread(lambda: (began.set(), may_end.wait(20), ended.set())))
        await in_thread(began.wait, 20)
        call.cancel()

    asyncio.run(abandon())
    may_end.set()
    assert ended.wait(20)
    assert asyncio.run(in_thread(abs, -1)) == 1


def test_work_that_failed_lets_go_of_its_arguments_without_a_collection():
    class Body:
        def refuse(self):
            raise ValueError

    async def call():
        bodies = weakref.WeakSet()
        for _ in range(50):
            bodies.add(body := Body())
            with contextlib.suppress(ValueError):
                await in_thread(body.refuse)
        return len(bodies)

    gc.disable()
    try:
        assert asyncio.run(call()) <= 3
    finally:
        gc.enable()


def test_a_refused_request_leaves_nothing_for_the_collector(monkeypatch):
    monkeypatch.setattr(context, "current_backend", lambda: SimpleNamespace(settings=SimpleNamespace(public_url=None)))
    monkeypatch.setattr(context, "logger", SimpleNamespace(info=lambda *_, **__: None))
    errors, statuses = weakref.WeakSet(), []

    def refuse():
        errors.add(error := NotFound())
        raise error

    async def send(message):
        statuses.append(message.get("status"))

    async def call():
        app = context.RequestContext(lambda *_: in_thread(refuse))
        for _ in range(50):
            await app({"type": "http", "method": "GET"}, None, send)
        return len(errors)

    gc.disable()
    try:
        assert asyncio.run(call()) <= 3
    finally:
        gc.enable()
    assert statuses.count(404) == 50
