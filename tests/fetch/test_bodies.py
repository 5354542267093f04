import gzip
import random
import zlib

import brotli
import pytest

from issuetracker.domain.failures import Code
from issuetracker.domain.packing import MAX_MEMBERS, pack, unpack, zstd
from issuetracker.domain.pages import MAX_PAGE_BYTES, Packed
from tests.support.fetching import failure
from tests.support.wire_server import Last, reply

PAGE = b"<html>" + random.Random(1).randbytes(400_000).hex().encode() + "<p>끝</p>".encode("cp949")
ENCODERS = {
    "gzip": ("gzip", lambda body: gzip.compress(body, 1)),
    "zlib deflate": ("deflate", lambda body: zlib.compress(body, 1)),
    "raw deflate": ("deflate", lambda body: zlib.compress(body, 1, wbits=-15)),
    "brotli": ("br", lambda body: brotli.compress(body, quality=1)),
    "zstd": ("zstd", zstd.compress),
}
each_coding = pytest.mark.parametrize(("coding", "encode"), ENCODERS.values(), ids=ENCODERS)


@each_coding
async def test_every_offered_coding_is_decoded(fetch, site, coding, encode):
    wire = encode(PAGE)
    page = await fetch(site.serve(reply(wire, content_encoding=coding)))
    assert page.body == PAGE
    assert page.packed == (None if coding == "deflate" else Packed(coding, wire))
    assert site.seen[0].headers["accept-encoding"] == "gzip, deflate, br, zstd"


@each_coding
@pytest.mark.parametrize("missing", [1, 5000])
async def test_a_compressed_body_cut_short_is_transient(fetch, site, coding, encode, missing):
    error = await failure(fetch(site.serve(reply(encode(PAGE)[:-missing], content_encoding=coding))))
    assert error.code is Code.UPSTREAM_ERROR


@each_coding
async def test_a_corrupt_body_is_transient(fetch, site, coding, encode):
    error = await failure(fetch(site.serve(reply(b"\xff" * 100, content_encoding=coding))))
    assert error.code is Code.UPSTREAM_ERROR


@each_coding
async def test_a_bomb_is_too_large(fetch, site, coding, encode):
    bomb = reply(encode(bytes(MAX_PAGE_BYTES + 1)), content_encoding=coding)
    assert (await failure(fetch(site.serve(bomb)))).code is Code.TOO_LARGE


@each_coding
def test_a_body_of_exactly_the_limit_is_read(coding, encode):
    assert len(unpack(Packed(coding, encode(bytes(MAX_PAGE_BYTES))))) == MAX_PAGE_BYTES


async def test_a_wrong_gzip_checksum_is_noticed(fetch, site):
    wire = gzip.compress(PAGE, 1)
    error = await failure(fetch(site.serve(reply(wire[:-8] + bytes(4) + wire[-4:], content_encoding="gzip"))))
    assert "corrupt" in error.message


@pytest.mark.parametrize(
    ("coding", "wire"),
    [
        ("gzip", gzip.compress(b"<p>one") + gzip.compress(b" two")),
        ("zstd", zstd.compress(b"<p>one") + zstd.compress(b" two")),
        ("X-GZIP", gzip.compress(b"<p>one two") + b"\r\n"),
        ("gzip, br", brotli.compress(gzip.compress(b"<p>one two"))),
        ("gzip", b"<p>one two"),
        ("UTF-8", b"<p>one two"),
    ],
    ids=["gzip members", "zstd frames", "stray bytes", "stacked", "not compressed", "nonsense"],
)
async def test_odd_but_whole_bodies_are_read(fetch, site, coding, wire):
    page = await fetch(site.serve(reply(wire, content_encoding=coding)))
    assert page.body == b"<p>one two"
    assert page.packed is None or unpack(page.packed) == page.body


async def test_endless_empty_members_are_refused(fetch, site):
    wire = gzip.compress(b"") * (MAX_MEMBERS + 1)
    assert (await failure(fetch(site.serve(reply(wire, content_encoding="gzip"))))).code is Code.TOO_LARGE


@pytest.mark.parametrize(
    "response",
    [
        reply("<p>half", content_length=500),
        reply("5\r\n<p>ha\r\n", content_length=None, transfer_encoding="chunked"),
    ],
    ids=["length", "chunked"],
)
async def test_a_connection_that_drops_in_the_body_is_transient(fetch, site, response):
    error = await failure(fetch(site.serve(Last(response))))
    assert error.code is Code.UPSTREAM_ERROR
    assert "cut short" in error.message


async def test_a_declared_size_over_the_limit_is_refused_without_waiting_for_it(fetch, site):
    assert (await failure(fetch(site.serve(reply(content_length=10**9))))).code is Code.TOO_LARGE


async def test_an_undeclared_size_over_the_limit_is_refused(fetch, site):
    endless = reply(bytes(MAX_PAGE_BYTES + 1), content_length=None)
    assert (await failure(fetch(site.serve(endless)))).code is Code.TOO_LARGE


@pytest.mark.parametrize("kind", ["image/png", "Application/PDF", "video/mp4", "application/x-hwp"])
async def test_a_binary_type_is_refused_before_its_body(fetch, site, kind):
    error = await failure(fetch(site.serve(reply(content_type=kind, content_length=5000))))
    assert error.code is Code.UNSUPPORTED_CONTENT


@pytest.mark.parametrize(
    "kind",
    [None, "text/plain", "application/rss+xml", "application/x-gzip", "application/octet-stream"],
)
async def test_feeds_and_sitemaps_pass_as_they_are(fetch, site, kind):
    sitemap = gzip.compress(b"<urlset/>")
    assert (await fetch(site.serve(reply(sitemap, content_type=kind)))).body == sitemap


@pytest.mark.parametrize("body", [b"", PAGE], ids=["empty", "page"])
def test_a_packed_body_comes_back_whole(body):
    assert unpack(pack(body)) == body
