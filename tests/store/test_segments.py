"""Raw pages in a folder and in a bucket."""

import gzip
import io
import os
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from warcio.archiveiterator import ArchiveIterator

from issuetracker.domain.pages import Packed, RawPage
from issuetracker.domain.settlements import KeptPage
from issuetracker.operations.purge import purge_host
from issuetracker.settings import Settings
from issuetracker.store.database import RawStoreUnavailable
from issuetracker.store.pages import raw_pages
from issuetracker.store.segments import segments, sweeping
from issuetracker.store.segments.folder import Folder
from issuetracker.store.segments.stores import Stores
from tests.support.s3_server import S3Server

WEEK = 7 * 86400.0


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


def s3_stores(server, prefix, **settings):
    access = Settings(
        **{name.lower(): value for name, value in (server.settings | settings).items()}
    ).s3_access()
    return Stores(f"s3://pages/{prefix}", s3_access=access)


@pytest.fixture
def in_folder(db, tmp_path):
    db.stores = Stores((tmp_path / "원문 pages").as_uri())
    return lambda: [path.read_bytes() for path in tmp_path.rglob("*.warc")]


@pytest.fixture
def in_bucket(db, s3, tmp_path):
    db.stores = s3_stores(s3, tmp_path.name)
    return lambda: [data for _, data in s3.objects(tmp_path.name)]


@pytest.fixture(params=["in_folder", "in_bucket"])
def stored(request, db):
    """Gives the bytes of every segment."""
    return request.getfixturevalue(request.param)


def page(host, number, **details):
    return KeptPage.new(
        RawPage(f"https://{host}/{number}", f"<p>{host} {number}\r\n\r\n".encode(), **details)
    )


async def store(db, *pages):
    places = await raw_pages.put_away(db, pages)
    async with db.transaction() as tx:
        await raw_pages.insert(tx, pages, places)


async def bodies(db, pages):
    return [kept.page.body.decode().strip() for kept in await raw_pages.load(db, [p.id for p in pages])]


def archived(segment_bytes):
    return sorted(
        record.content_stream().read().decode().strip()
        for data in segment_bytes
        for record in ArchiveIterator(io.BytesIO(data))
    )


async def test_a_page_comes_back_whole_and_its_segment_is_a_warc_file(db, stored):
    first = RawPage(
        "https://a.example/기사?x=1",
        b"",
        datetime(2026, 3, 5, 6, tzinfo=UTC),
        headers={"content-type": "text/html; charset=euc-kr", "etag": "a\r\n\r\nWARC/1.1"},
        is_text=True,
        context={"tags": ["가"]},
        packed=Packed("gzip", gzip.compress("<p>첫째".encode())),
        continuations=(RawPage("https://a.example/2", b"<p>second"),),
    )
    kept = KeptPage.new(first, "https://a.example/short")
    await store(db, kept)

    assert await raw_pages.load(db, [kept.id], keep_packed=True) == [replace(kept, is_stored=True)]
    assert await db.fetchval("SELECT sum(length(body)) FROM raw_pages") == 0
    assert archived(stored()) == ["<p>second", "<p>첫째"]
    record = next(ArchiveIterator(io.BytesIO(stored()[0])))
    assert record.rec_headers["WARC-Date"] == "2026-03-05T06:00:00Z"
    assert record.http_headers["Content-Type"] == "text/html; charset=utf-8"


async def test_pages_stay_readable_wherever_they_were_written(db, tmp_path):
    pages = [page("a.example", number) for number in range(3)]
    for kept, url in zip(pages, (None, (tmp_path / "a").as_uri(), (tmp_path / "b").as_uri()), strict=True):
        db.stores = Stores(url)
        await store(db, kept)
    db.stores = Stores()
    assert len(await bodies(db, pages)) == 3

    (tmp_path / "a").rename(tmp_path / "moved")
    assert await bodies(db, pages) == ["<p>a.example 0", "<p>a.example 2"]
    db.stores = Stores((tmp_path / "moved").as_uri())
    assert len(await bodies(db, pages)) == 3


async def test_a_segment_goes_once_its_last_pages_have_moved(db, stored):
    pages = [page("a.example", number) for number in range(5)]
    await store(db, *pages)
    await db.execute("DELETE FROM raw_pages WHERE id = $1", pages[0].id)
    assert await sweeping.sweep(db, WEEK) == 0  # It is young, and mostly in use.

    await db.execute("UPDATE raw_segments SET created_at = now() - interval '8 days'")
    assert await sweeping.sweep(db, WEEK) == 1
    assert archived(stored()) == await bodies(db, pages) == [f"<p>a.example {n}" for n in range(1, 5)]

    await db.execute("DELETE FROM raw_pages")
    assert await sweeping.sweep(db, WEEK) == 1
    assert stored() == [] and await db.fetchval("SELECT count(*) FROM raw_segments") == 0


async def test_a_segment_that_no_commit_named_is_swept_and_can_be_named_no_more(db, stored):
    kept = page("a.example", 1)
    places = await raw_pages.put_away(db, [kept])
    assert await sweeping.sweep(db, WEEK) == 0 and len(stored()) == 1

    await db.execute("UPDATE raw_segments SET created_at = now() - interval '11 minutes'")
    assert await sweeping.sweep(db, WEEK) == 1 and stored() == []
    with pytest.raises(RawStoreUnavailable):
        async with db.transaction() as tx:
            await raw_pages.insert(tx, [kept], places)
    assert await db.fetchval("SELECT count(*) FROM raw_pages") == 0


async def test_a_purge_frees_even_the_copies_that_were_deleted_before(db, stored):
    earlier, others = page("a.example", 1), [page("www.a.example", number) for number in range(4)]
    await store(db, earlier, *others[:3])
    await store(db, page("a.example", 2), others[3])
    await raw_pages.put_away(db, [page("a.example", 3)])
    await db.execute("DELETE FROM raw_pages WHERE id = $1", earlier.id)

    assert await purge_host(db, "a.example") == {"raw_pages": 1}
    assert archived(stored()) == await bodies(db, others) == [f"<p>www.a.example {n}" for n in range(4)]


async def test_bytes_that_arrive_after_a_purge_has_taken_their_segment_are_swept(db, in_folder):
    await raw_pages.put_away(db, [page("a.example", 1)])
    name = await db.fetchval("SELECT name FROM raw_segments")
    await purge_host(db, "a.example")
    await db.stores.open(db.stores.current).put(name, b"late")

    await db.execute("UPDATE raw_segments SET created_at = now() - interval '3 minutes', swept_until = now()")
    assert await sweeping.sweep(db, WEEK) == 1
    assert in_folder() == [] and await db.fetchval("SELECT count(*) FROM raw_segments") == 0


async def test_a_damaged_segment_gives_no_other_pages_bytes(db, in_folder, tmp_path):
    pages = [page("a.example", number) for number in range(3)]
    await store(db, *pages)
    [path] = tmp_path.rglob("*.warc")
    path.write_bytes(path.read_bytes()[:-10])
    assert await bodies(db, pages) == ["<p>a.example 0", "<p>a.example 1"]
    path.write_bytes(b" " + path.read_bytes())
    assert await bodies(db, pages) == []


async def test_a_wrong_key_is_named(db, s3):
    db.stores = s3_stores(s3, "any", AWS_SECRET_ACCESS_KEY="wrong")
    with pytest.raises(RawStoreUnavailable, match=r"^s3://pages/any: SignatureDoesNotMatch$"):
        await segments.check_access(db)


@pytest.mark.parametrize("url", ["/srv/pages", "file://srv/pages", "s3://key:secret@pages/raw", "gs://pages"])
def test_an_address_that_cannot_work_is_refused(url):
    with pytest.raises(ValueError, match="file:///absolute/folder or s3://bucket/prefix"):
        Settings(raw_store_url=url)


@pytest.mark.parametrize("is_cut_short", [False, True])
async def test_a_segment_of_more_pieces_than_one_write_takes_is_whole(tmp_path, monkeypatch, is_cut_short):
    if is_cut_short:
        monkeypatch.setattr(os, "writev", lambda descriptor, group: os.write(descriptor, group[0][:2]))
    pieces = [b"<%d>" % number for number in range(2500)]
    await Folder(tmp_path).put("a.warc", *pieces)
    assert (tmp_path / "a.warc").read_bytes() == b"".join(pieces)
