import fcntl
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import asyncpg
import psutil
import pytest

from issuetracker.local_postgres import programs as cluster_programs
from issuetracker.local_postgres.cluster import ClusterError, private_cluster
from issuetracker.local_postgres.folder import Folder, is_free, opened
from tests.support.postgres import PrivateServer, postmaster_pid, run_sql

# A command that uses the cluster until its input ends.
COMMAND = """
import pathlib, sys
from issuetracker.local_postgres.cluster import private_cluster
with private_cluster(pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def stopped_cluster(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("original")
    with private_cluster(data_dir) as url:
        run_sql(url, "CREATE TABLE notes AS SELECT '기록' AS note")
    return data_dir


@pytest.fixture
def data_dir(stopped_cluster, tmp_path):
    """A copy, as if restored from a backup: quicker than initdb, and under root it has the wrong owner."""
    return shutil.copytree(stopped_cluster, tmp_path / "restored")


@pytest.fixture
def start_command():
    commands = []

    def start(data_dir, **options):
        arguments = [sys.executable, "-c", COMMAND, data_dir]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        commands.append(subprocess.Popen(arguments, text=True, start_new_session=True, **pipes, **options))
        return commands[-1]

    yield start
    for command in commands:
        with command:
            pass


def url_of(command):
    return command.stdout.readline().strip()


def notes(url):
    return [row["note"] for row in run_sql(url, "SELECT note FROM notes")]


def answers(url):
    with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
        return bool(notes(url))
    return False


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


def server_and_keeper(data_dir):
    server = psutil.Process(postmaster_pid(data_dir))
    return server, server.parent()


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def test_data_and_url_outlast_the_server_and_no_process_does(data_dir):
    with private_cluster(data_dir) as first_url:
        run_sql(first_url, "INSERT INTO notes VALUES ('second')")
        server, keeper = server_and_keeper(data_dir)
        processes = [keeper, server, *server.children()]
    assert running(processes) == []

    with private_cluster(data_dir) as url:
        assert (url, notes(url)) == (first_url, ["기록", "second"])


def test_commands_that_start_at_once_share_one_new_server(tmp_path, start_command):
    hostile = os.environ | {"LC_ALL": "ko_KR.EUC-KR", "PGPORT": "1", "PGDATA": str(tmp_path / "other")}
    commands = [start_command(tmp_path, env=hostile, umask=0) for _ in range(3)]

    [url] = {url_of(command) for command in commands}

    names = ("server_encoding", "fsync", "synchronous_commit", "listen_addresses")
    assert [run_sql(url, f"SHOW {name}")[0][0] for name in names] == ["UTF8", "on", "on", ""]
    processes = server_and_keeper(tmp_path)
    for command in commands:
        command.stdin.close()
    assert [command.wait() for command in commands] == [0, 0, 0]
    assert is_free(tmp_path / "postgres/server.lock")
    wait_until(lambda: not running(processes))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_the_server_outlives_the_command_that_started_it(data_dir, start_command, signal_number):
    first = start_command(data_dir, stderr=subprocess.DEVNULL)
    url_of(first)
    with private_cluster(data_dir) as url:
        processes = server_and_keeper(data_dir)

        # To the whole group, as a terminal sends it.
        os.killpg(first.pid, signal_number)
        first.communicate()

        assert notes(url) == ["기록"]
        assert server_and_keeper(data_dir) == processes


def test_the_server_stops_when_its_last_user_is_killed(data_dir, start_command):
    command = start_command(data_dir)
    url = url_of(command)
    processes = server_and_keeper(data_dir)

    command.kill()

    wait_until(lambda: not running(processes))
    assert not answers(url)


@pytest.mark.parametrize("victim", [0, 1], ids=["server", "keeper"])
def test_a_server_that_is_killed_under_a_user_comes_back(data_dir, victim):
    with private_cluster(data_dir) as url:
        run_sql(url, "INSERT INTO notes VALUES ('committed')")
        processes = server_and_keeper(data_dir)

        processes[victim].kill()

        wait_until(lambda: not running(processes) and answers(url))
        assert notes(url) == ["기록", "committed"]


def test_a_crash_is_recovered_from_though_another_process_has_the_old_id(data_dir):
    with PrivateServer(data_dir) as server:
        run_sql(server.url, "INSERT INTO notes VALUES ('committed')")
        server.crash()
        assert not answers(server.url)
        pid_file = data_dir / "postgres/data/postmaster.pid"
        owner = {"user": pid_file.stat().st_uid} if os.geteuid() == 0 else {}
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **owner) as stranger:
            pid_file.write_text(f"{stranger.pid}\n" + pid_file.read_text().partition("\n")[2])

            server.start()

        assert notes(server.url) == ["기록", "committed"]


@pytest.mark.parametrize("name", ["내 자료 100%+&=#?'", "a,b", "긴 이름 " * 15])
def test_any_folder_name_gives_a_url_that_clients_accept(stopped_cluster, name):
    # Short, so that it is the name that decides whether the socket's path fits.
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:
        data_dir = shutil.copytree(stopped_cluster, Path(parent, name))
        with private_cluster(data_dir) as url:
            assert notes(url) == ["기록"]
            psql = Path(run_sql(url, "SELECT setting FROM pg_config WHERE name = 'BINDIR'")[0][0], "psql")
            assert subprocess.check_output([psql, url, "-XAtc", "SELECT count(*) FROM notes"]) == b"1\n"
        assert not Folder(data_dir.resolve() / "postgres").socket_folder.is_symlink()


def test_the_cluster_is_closed_and_the_folders_above_are_untouched(data_dir):
    data_dir.parent.chmod(0o700)
    for path in (data_dir, data_dir / "postgres", data_dir / "postgres/data"):
        path.chmod(0o755)

    with private_cluster(data_dir) as url:
        assert notes(url) == ["기록"]
        assert 0 not in psutil.Process(postmaster_pid(data_dir)).uids()

    paths = (data_dir.parent, data_dir, data_dir / "postgres", data_dir / "postgres/data")
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o755, 0o700, 0o700]


def test_a_first_start_that_was_killed_is_made_again(tmp_path, start_command):
    command = start_command(tmp_path)
    # Under either name, since the first is gone if we look late.
    wait_until(lambda: any(tmp_path.glob("postgres/data*/PG_VERSION")))
    command.kill()

    with private_cluster(tmp_path) as url:
        assert run_sql(url, "SELECT 1")[0][0] == 1
    assert not (tmp_path / "postgres/data.unfinished").exists()


def test_leaving_does_not_wait_for_a_command_that_is_joining(data_dir):
    with opened(data_dir / "postgres/gate.lock") as gate, private_cluster(data_dir):
        processes = server_and_keeper(data_dir)
        fcntl.flock(gate, fcntl.LOCK_EX)

    wait_until(lambda: not running(processes))
    # The keeper shows as ended before its last thread has let go of its files.
    assert is_free(data_dir / "postgres/users.lock", seconds=10)


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("PG_VERSION", "9.6\n", "written by PostgreSQL 9.*pg_upgrade"),
        ("PG_VERSION", "99\n", "PostgreSQL 99, which wrote the data.*no network.*package manager"),
        ("PG_VERSION", "", "not a PostgreSQL data folder"),
        ("postgresql.auto.conf", "no_such_setting = 1\n", "server.log.*no_such_setting.*DATABASE_URL"),
    ],
)
def test_data_that_cannot_be_served_is_explained_and_kept(data_dir, monkeypatch, file, content, advice):
    real_install = cluster_programs._cached_programs

    def offline(account, major):
        if major == 99:
            raise OSError("no network")
        return real_install(account, major)

    monkeypatch.setattr(cluster_programs, "_cached_programs", offline)
    path = data_dir / "postgres/data" / file
    original = path.read_text()
    path.write_text(content)

    with pytest.raises(ClusterError, match=f"(?s){advice}"), private_cluster(data_dir):
        pass

    path.write_text(original)
    with private_cluster(data_dir) as url:
        assert notes(url) == ["기록"]


def test_a_data_dir_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(ClusterError, match="Set DATA_DIR"), private_cluster(tmp_path / "file"):
        pass


def test_the_callers_own_errors_pass_through(data_dir):
    with pytest.raises(FileNotFoundError), private_cluster(data_dir):
        (data_dir / "missing").read_text()


def test_the_log_is_minimal_only_while_the_operator_has_no_use_for_it(data_dir):
    def level_at_next_start(*then):
        with private_cluster(data_dir) as url:
            level = run_sql(url, "SHOW wal_level")[0][0]
            run_sql(url, *then)
        return level

    slot = "SELECT pg_create_physical_replication_slot('standby')"
    assert level_at_next_start("ALTER SYSTEM SET archive_mode = on") == "minimal"
    assert level_at_next_start("ALTER SYSTEM RESET archive_mode", slot) == "replica"
    assert level_at_next_start("SELECT pg_drop_replication_slot('standby')") == "replica"
    assert level_at_next_start("SELECT 1") == "minimal"
