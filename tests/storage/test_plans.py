"""Finding a few spans reads a few rows, whatever PostgreSQL's statistics say of the run."""

import psycopg
import pytest

from cairn_shared.settings import Settings
from cairn_shared.storage import outputs, pending, runs, spans
from cairn_shared.storage.database import connection_options
from tests.api.runs import append, create, ok, span, step

ROWS_READ = "SELECT sum(idx_tup_fetch + seq_tup_read) FROM pg_stat_xact_user_tables WHERE relname LIKE '%spans'"


@pytest.mark.parametrize("analysed", ["never", "when empty", "with short runs", "with the long run"])
def test_a_lookup_does_not_walk_the_run(start_server, analysed, monkeypatch):
    server = start_server()
    owner = server.client("owner")
    monkeypatch.setenv("CAIRN_DATABASE_URL", server.database_url)
    with psycopg.connect(server.database_url, **connection_options(Settings.from_env())) as db:

        def reach(moment):
            if moment == analysed:
                db.execute("ANALYZE spans, pending_spans")

        for table in ("spans", "pending_spans"):
            db.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        reach("when empty")
        for _ in range(20):
            ok(append(owner, create(owner, [span("a")], mode="open"), in_flight=[step("b")]))
        reach("with short runs")
        run_id = create(owner, mode="open")
        ok(append(owner, run_id, *(span(f"s{n}") for n in range(500))))
        ok(append(owner, run_id, *(span(f"p{n}", parent="root") for n in range(490)), in_flight=[step("root")]))
        ok(append(owner, run_id, span("leaf", parent="step"), in_flight=[step("step") | {"parent_span_id": "root"}]))
        reach("with the long run")

        run = runs.find(db, run_id)
        lookups = (
            lambda: spans.find(db, run, ["s499", "absent"]),
            lambda: outputs.find(db, run_id, "s499"),
            lambda: spans.child_counts(db, run, ["s499"]),
            lambda: spans.outline(db, run, after=498),
            lambda: spans.page(db, run, 498, 500, 10_000),
            lambda: pending.find(db, run, ["p489", "absent"]),
            lambda: outputs.find(db, run_id, "p489"),
            lambda: pending.below(db, run, ["step"]),
            lambda: pending.page(db, run, run.pending_revision - 2, 10_000),
        )
        for lookup in lookups * 12:  # by then, each statement has a plan that is kept
            with db.transaction():
                ((before,),) = db.execute(ROWS_READ)
                assert lookup()
                ((after,),) = db.execute(ROWS_READ)
            assert after - before <= 10
