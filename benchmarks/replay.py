"""Real pages for the speed runs, and a loopback server that replays them under endless URLs."""

import argparse
import asyncio
import gzip
import multiprocessing
import os
import re
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Rule
from issuetracker.extract.read import read_page

HOSTS = [f"127.0.0.{number}" for number in range(1, 51)]
RULE = {
    "title": {"css": "title"},
    "main_content": {"css": "p, td", "multi": True},
    "summary": {"css": "meta[name=description]", "attribute": "content"},
    "author": {"css": "meta[name=author]", "attribute": "content"},
    "published_at": {"css": "time", "attribute": "datetime"},
    "images": {"css": "article img", "attribute": "src", "multi": True},
}

_VARIANTS = 3301
_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n"
    b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n"
)


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True, help="holds articles/pages/*.html.gz")
    return parser


def load_pages(corpus: Path) -> list[bytes]:
    """Without their canonical links, so that no copy can be skipped as a duplicate."""
    files = sorted((corpus / "articles/pages").glob("*.html.gz"))
    if not files:
        raise SystemExit(f"{corpus} has no articles/pages/*.html.gz; docs/benchmarks.md says how to get them")
    return [re.sub(rb"canonical|og:url", b"alternate", gzip.decompress(path.read_bytes())) for path in files]


def readable(pages: list[bytes]) -> list[bytes]:
    """Those that RULE gives a record for, for a run that waits for every record."""
    rules = {PAGE: Rule("*", PAGE, RULE)}
    raw = (RawPage("https://news.example/1", page, target_type=PAGE) for page in pages)
    return [page.body for page in raw if not read_page(page, rules, ReadOptions()).error]


def variant(pages: list[bytes], number: int) -> bytes:
    """A page of its own, since one text at many addresses of a host is a wall."""
    page = pages[number % len(pages)].replace(b"</title>", b" %d</title>" % number, 1)
    return page.replace(b"</p>", b" %d</p>" % number)


def url(port: int, number: int) -> str:
    return f"http://{HOSTS[number % len(HOSTS)]}:{port}/a/{number}"


def _serve(pages: list[bytes], port: int, core: int | None) -> None:
    if core is not None:
        os.sched_setaffinity(0, {core})
    bodies = [zlib.compress(variant(pages, number), 3, wbits=31) for number in range(_VARIANTS)]

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1]
                if path[3:].isdigit():
                    body = bodies[int(path[3:]) % _VARIANTS]
                    writer.write(_HEAD % len(body) + body)
                else:
                    writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(answer, HOSTS, port)).serve_forever()

    asyncio.run(serve())


@contextmanager
def replaying(pages: list[bytes], core: int | None = None) -> Iterator[int]:
    """The port, once the server answers."""
    with socket.create_server((HOSTS[0], 0)) as probe:
        port = probe.getsockname()[1]
    server = multiprocessing.Process(target=_serve, args=(pages, port, core))
    server.start()
    try:
        while not _answers(port):
            server.join(0.3)
            if not server.is_alive():
                raise SystemExit("the replay server did not start")
        yield port
    finally:
        server.terminate()
        server.join()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex((HOSTS[-1], port))
