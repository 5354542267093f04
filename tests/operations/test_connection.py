"""URLs as providers hand them out, and a server that has no room."""

import asyncio
import os
import ssl
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import parse_qs, urlsplit

import pytest

from issuetracker.operations.connection import open_database
from issuetracker.operations.errors import OperationError
from issuetracker.settings import Settings
from issuetracker.store.database import Database, StorageUnavailable
from tests.support.certificates import write_identity
from tests.support.postgres import PrivateServer, postmaster_pid, run_sql
from tests.support.product import Product


async def ask(url, query="SELECT true"):
    async with (
        asyncio.timeout(60),
        open_database(Settings(database_url=url), migrated=False, wait_until=asyncio.Event()) as db,
    ):
        heard = asyncio.Event()
        db.listen("anything", lambda _: heard.set())
        await heard.wait()
        async with db.session_lock(1):
            return await db.fetchval(query)


def with_options(url, options):
    return f"{url}{'&' if '?' in url else '?'}{options}"


async def test_libpqs_options_work_on_every_kind_of_connection(database_url):
    options = (
        "connect_timeout=5&channel_binding=prefer&keepalives=1&gssencmode=disable&options=-c%20work_mem%3D7MB"
    )
    assert await ask(with_options(database_url, options), "SHOW work_mem") == "7MB"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("channel_binding=require", "channel_binding=require is not supported.*verify-full"),
        ("connect_timeout=soon", "whole number"),
        ("sslrootcert=system&sslmode=require", "needs sslmode=verify-full"),
        ("sslrootcert=missing.pem&sslmode=verify-full", "missing.pem does not exist"),
        ("pgbouncer=true", 'unrecognized configuration parameter "pgbouncer"'),
    ],
)
async def test_an_option_that_cannot_work_is_named_and_not_waited_for(database_url, options, words):
    with pytest.raises(OperationError, match=words):
        await ask(with_options(database_url, options))


async def test_sslrootcert_system_trusts_the_systems_authorities_and_no_other(
    database_url, tmp_path, monkeypatch
):
    """The test server has no port, so a proxy ends TLS in front of its socket, as a provider's does."""
    [(role, name, port)] = run_sql(
        database_url,
        "SELECT current_user, current_database(), current_setting('port')",
    )
    [folder] = parse_qs(urlsplit(database_url).query)["host"]
    for identity in ("server", "stranger"):
        write_identity(tmp_path, identity)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "server.pem")

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def serve(reader, writer):
        with closing(writer), suppress(OSError):
            await reader.readexactly(8)
            writer.write(b"S")
            await writer.start_tls(context)
            answers, requests = await asyncio.open_unix_connection(f"{folder}/.s.PGSQL.{port}")
            await asyncio.gather(copy(reader, requests), copy(answers, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as proxy:
        url = f"postgresql://{role}@127.0.0.1:{proxy.sockets[0].getsockname()[1]}/{name}?sslrootcert=system"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.crt"))
        assert await ask(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "stranger.crt"))
        with pytest.raises(StorageUnavailable, match="certificate verify failed"):
            await Database.connect(url)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_commands_explain_a_server_that_cannot_write_its_files(tmp_path):
    with PrivateServer(tmp_path / "server") as server, Product(tmp_path, server.url) as product:
        product.run("migrate")
        pid = postmaster_pid(server.data_dir)
        owner = server.data_dir.joinpath("postgres/data").stat()
        account = {"user": owner.st_uid, "group": owner.st_gid} if os.geteuid() == 0 else {}

        def limit_files(size):
            subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], check=True, **account)

        # A new session writes this cache anew after any change to the catalogue, as autovacuum makes.
        for cache in server.data_dir.rglob("pg_internal.init"):
            cache.unlink()
        limit_files(8192)
        try:
            for command in ("status", "export"):
                assert "whether its disk is full" in product.run(command, expect=2).stderr
        finally:
            limit_files("unlimited")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_an_export_to_a_full_disk_says_so(product):
    assert "No space left" in product.run("export", "--format=csv", "--output=/dev/full", expect=2).stderr
