"""`cairn serve` as its user meets it."""

import contextlib
import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from cairn_shared.storage.migrate import migrate
from tests.local import runs
from tests.support.servers import Server, free_port, is_alive, wait_for


def refusal(done):
    assert done.returncode == 1
    assert done.stdout == ""
    assert "Traceback" not in done.stderr
    return done.stderr


def test_files_are_shared_under_the_public_url_and_the_default_server_is_kept(new_server, tmp_path):
    (tmp_path / "broken.json").write_text('{"spans": [')
    files = [tmp_path / "broken.json", runs.saved(tmp_path / "run.json")]
    server = new_server(*files, "--public-url", "https://runs.example.com/")
    config = server.home / "config" / "cairn" / "config.json"
    config.parent.mkdir(parents=True)
    config.write_text(json.dumps({"default": "https://team.example.com", "servers": {}}))

    with server:
        link = wait_for(lambda: re.search(r"https://runs\.example\.com/run/(\w+)\n", server.log()))
        runs.assert_whole(server.client(), link[1])
        assert "broken.json" in server.log()
        saved = json.loads(config.read_text())
        assert saved["default"] == "https://team.example.com"
        assert list(saved["servers"]) == [server.url]
        assert "cairn_tok_" not in server.log()
        assert "cairn_inv_" not in server.log()

        invite = server.cli("admin", "invite", "reviewer", "--data-dir", server.data)
        assert re.fullmatch(r"https://runs\.example\.com/signin#cairn_inv_\w+\n", invite.stdout)
        elsewhere = server.cli("admin", "token", "reviewer", "--data-dir", server.data, CAIRN_DATABASE_URL=None)
        assert "ran with CAIRN_DATABASE_URL set" in refusal(elsewhere)


def test_it_fails_when_no_file_can_be_shared(local_server, database_url, tmp_path):
    (tmp_path / "broken.json").write_text('{"spans": [')
    options = ["--port", 0, "--data-dir", tmp_path / "data"]
    done = local_server.cli("serve", tmp_path / "broken.json", *options, CAIRN_DATABASE_URL=database_url)
    assert "broken.json" in refusal(done)


def test_a_terminal_gets_a_sign_in_link_and_ctrl_c_ends_open_streams_quietly(new_server):
    screen, terminal = pty.openpty()
    with contextlib.closing(new_server()) as server, os.fdopen(screen, "rb", buffering=0) as output:
        server.process = subprocess.Popen(
            server.command(), env=server.env, stdout=terminal, stderr=terminal, start_new_session=True
        )
        os.close(terminal)
        greeting = ""
        while "cairn share\r\n" not in greeting:
            greeting += output.readline().decode()
        assert re.search(rf"Sign in: +{server.url}/signin#cairn_inv_\w+", greeting)

        client = server.client("author")
        run = client.post("/v1/runs", json={"mode": "open"}).json()["id"]
        with client.stream("GET", f"/v1/runs/{run}/stream"):
            family = server.processes()
            os.killpg(server.process.pid, signal.SIGINT)
            assert server.process.wait(60) == 0
        assert not any(map(is_alive, family))
        rest = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error
            rest = output.read(10_000)
        assert rest == b""


def test_a_request_that_outlasts_a_stop_is_cut_off_and_not_failed(start_server):
    server = start_server(CAIRN_WORKERS=1)
    client = server.client("author")
    with psycopg.connect(server.database_url) as db, ThreadPoolExecutor() as pool:
        db.execute("LOCK uploads IN SHARE MODE")
        request = pool.submit(client.post, "/v1/uploads", content=b"a part")
        wait_for(lambda: db.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        server.stop()
        assert isinstance(request.exception(), httpx.RemoteProtocolError)
    assert server.process.returncode == 0
    assert "Traceback" not in server.log()


def test_admin_makes_administrators_and_a_disabled_owner_does_not_stop_a_start(start_server):
    server = start_server(CAIRN_WORKERS=1)
    token = server.cli("admin", "token", "operator", "--admin", "--data-dir", server.data).stdout.strip()
    assert server.cli("admin", "disable", "owner", "--data-dir", server.data).stdout == "owner is disabled.\n"
    server.stop()
    server.start()
    assert "is not signed in to this server" in server.log()
    me = server.client().get("/v1/account", headers={"Authorization": f"Bearer {token}"}).json()
    assert me["user"]["is_admin"] is True


def test_a_taken_port_is_named(local_server, tmp_path):
    done = local_server.cli("serve", "--port", local_server.port, "--data-dir", tmp_path)
    assert f"Port {local_server.port} is in use" in refusal(done)


def test_a_data_folder_in_use_names_its_server(local_server):
    done = local_server.cli("serve", "--port", free_port(), "--data-dir", local_server.data)
    assert f"in use by a Cairn server at {local_server.url}" in refusal(done)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"CAIRN_MAX_SPANS_PER_RUN": "many"}, "CAIRN_MAX_SPANS_PER_RUN"),
        ({"CAIRN_PUBLIC_URL": "https://example.com/cairn"}, "origin with no path"),
        ({"CAIRN_DATABASE_URL": "postgresql://cairn:hunter2hunter2@/cairn?host=/nowhere"}, "Cannot use the database"),
        ({"CAIRN_DATABASE_URL": "postgresql://cairn:hunter2hunter2@[/cairn"}, "CAIRN_DATABASE_URL"),
    ],
)
def test_a_bad_setting_is_named(local_server, tmp_path, setting, cause):
    message = refusal(local_server.cli("serve", "--port", 0, "--data-dir", tmp_path, **setting))
    assert cause in message
    assert "hunter2" not in message


def test_a_newer_schema_is_refused(local_server, database_url, tmp_path):
    migrate(database_url)
    with psycopg.connect(database_url) as db:
        db.execute("INSERT INTO migrations (number) VALUES (9999)")
    done = local_server.cli("serve", "--port", 0, "--data-dir", tmp_path, CAIRN_DATABASE_URL=database_url)
    assert "Upgrade Cairn" in refusal(done)


def connections_by_worker(server: Server):
    held = [
        sum(each.laddr.port == server.port for each in process.net_connections("tcp"))
        for process in server.processes()[1:]
        if is_alive(process)
    ]
    return [count for count in held if count]


def test_connections_spread_evenly_and_a_dead_worker_is_replaced(start_server, s3_bucket):
    server = start_server(bucket=s3_bucket)
    wait_for(lambda: len(server.processes()) == 3 and not connections_by_worker(server))
    server.processes()[1].kill()
    wait_for(lambda: "Starting another" in server.log() and len(server.processes()) == 3)

    clients = [server.client("author") for _ in range(4)]
    for client in clients:
        runs.assert_whole(client, runs.create(client))
    assert connections_by_worker(server) == [2, 2]
    assert server.blob_bytes() == [f"audit the repo{runs.OUTPUT}".encode()]
    assert not (server.data / "blobs").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps a thread to a core")
def test_with_a_worker_for_each_core_each_has_its_own_and_blobs_are_written_on_any(start_server):
    allowed = os.sched_getaffinity(0)
    cores = sorted(allowed)[:2]
    os.sched_setaffinity(0, cores)
    try:
        server, crowded = start_server(CAIRN_WORKERS=len(cores)), start_server(CAIRN_WORKERS=3)
    finally:
        os.sched_setaffinity(0, allowed)

    def places(of):
        return sorted(worker.cpu_affinity() for worker in of.processes()[1:])

    wait_for(lambda: places(crowded) == [cores] * 3 and places(server) == [[core] for core in cores])
    server.processes()[1].kill()
    wait_for(lambda: "Starting another" in server.log() and places(server) == [[core] for core in cores])
    runs.create(server.client("author"))
    threads = [thread.id for worker in server.processes()[1:] for thread in worker.threads()]
    assert set(cores) in map(os.sched_getaffinity, threads)


def test_it_listens_on_loopback_only(local_server):
    listening = [
        each.laddr
        for process in local_server.processes()
        if is_alive(process)
        for each in process.net_connections("inet")
        if each.status == "LISTEN"
    ]
    assert listening == [("127.0.0.1", local_server.port)]


def test_a_client_that_sends_nothing_holds_up_no_one(local_server):
    with socket.create_connection(("127.0.0.1", local_server.port)):
        assert httpx.get(f"{local_server.url}/healthz", trust_env=False).json() == {"status": "ok"}
