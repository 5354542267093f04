import gzip
from datetime import UTC, datetime

import brotli
import pytest
from structlog.testing import capture_logs

from issuetracker.domain.pages import MAX_PAGE_BYTES
from issuetracker.operations.inputs import BadInput, read_inputs
from tests.support.news_site import article, redesigned_article

HTML = article(1).encode()
PACKED = gzip.compress(HTML)


def record(kind, url, block, extra=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2026-03-05T06:10:02Z\r\n{extra}"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(
    body=HTML, headers="", status="200 OK", kind="text/html", url="https://news.example/1", extra=""
):
    return record(
        "response", url, f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\n{headers}\r\n".encode() + body, extra
    )


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (body[:50], body[50:], b""))


def by_record(records):
    return b"".join(map(gzip.compress, records))


@pytest.fixture
def read(tmp_path):
    def pages_of(data, name="crawl.warc.gz", target_type=None):
        (tmp_path / name).write_bytes(data)
        return list(read_inputs([str(tmp_path / name)], [], target_type, need_address=True))

    return pages_of


@pytest.mark.parametrize(
    "written",
    [
        response(url="<https://news.example/1>"),
        response(chunked(PACKED), "Transfer-Encoding: Chunked\r\nContent-Encoding: gzip\r\n"),
        response(brotli.compress(HTML), "Content-Encoding: br\r\n"),
        response(HTML, "Transfer-Encoding: chunked\r\nContent-Encoding: br\r\nContent-Length: 9\r\n"),
        response(status="200", headers="Set-Cookie: session=1\r\n").replace(b"HTTP/1.1", b"HTTP/2.0"),
        record("resource", "https://news.example/1", HTML, "Content-Type: text/html\r\n"),
    ],
    ids=["wget", "as on the wire", "brotli", "decoded under its old headers", "http/2", "resource"],
)
def test_a_page_comes_with_its_address_date_and_headers(read, written):
    [page] = read(written, "no-extension")
    assert (page.url, page.body, page.status) == ("https://news.example/1", HTML, 200)
    assert (page.fetched_at, page.headers) == (
        datetime(2026, 3, 5, 6, 10, 2, tzinfo=UTC),
        {"content-type": "text/html"},
    )


def test_what_is_no_page_is_counted_once(read):
    records = [
        record("request", "https://news.example/1", b"GET /1 HTTP/1.1\r\n\r\n"),
        response(),
        response(b"\x89PNG", kind="image/png"),
        response(b"<svg/>", kind="image/svg+xml"),
        response(b"var a", kind="text/plain"),
        response(status="404 Not Found", url="https://news.example/favicon.ico"),
        response(b"{}", kind="application/json"),
        response(b"", status="301 Moved"),
        record("revisit", "https://news.example/1", b""),
        record("resource", "metadata://gnu.org/software/wget/warc/wget.log", b"<log>"),
        response(status="404 Not Found"),
    ]
    with capture_logs() as logged:
        assert [page.status for page in read(by_record(records))] == [200, 404]
    assert [line["passed_over"] for line in logged] == [
        "4 images, scripts and other files, 1 requests, 1 JSON replies, 1 redirects, 1 revisits, 1 metadata records"
    ]
    assert len(read(by_record(records), target_type="tender")) == 3


@pytest.mark.parametrize("pack", [b"".join, by_record, lambda records: gzip.compress(b"".join(records))])
def test_an_archive_that_is_cut_anywhere_gives_whole_pages_and_says_so(read, pack):
    bodies = [article(number).encode() for number in range(3)]
    data = pack([response(body) for body in bodies])
    assert [page.body for page in read(data)] == bodies
    for size in range(20, len(data) - 12, 97):
        *pages, last = read(data[:size])
        assert [page.body for page in pages] == bodies[: len(pages)]
        assert "cut short" in last.error.message, size
    assert len(pages) == 2


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (lambda: response(b" " * (MAX_PAGE_BYTES + 1)), "over the limit"),
        (
            lambda: response(gzip.compress(b" " * (MAX_PAGE_BYTES + 1), 1), "Content-Encoding: gzip\r\n"),
            "expands past",
        ),
        (lambda: response(PACKED[:-30], "Content-Encoding: gzip\r\n"), "cut short"),
        (lambda: response(extra="WARC-Truncated: length\r\n"), "only a part"),
        (lambda: response(status="OK"), "not an HTTP status"),
    ],
)
def test_a_bad_record_fails_alone(read, bad, words):
    failure, page = read(bad() + response(), "crawl.warc")
    assert words in failure.error.message and "record 1" in failure.error.message
    assert (failure.url, page.body) == ("https://news.example/1", HTML)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "holds no page"),
        (HTML, "not a WARC record"),
        (b"WARC/1.0\r\n" + b"x" * 2_000_000, "headers are over"),
        (response().replace(b"\n", b"\r\n"), "Content-Length is wrong"),
    ],
    ids=["empty", "html", "endless header", "saved as text"],
)
def test_a_file_that_is_no_archive_gets_one_clear_failure(read, data, words):
    [failure] = read(data)
    assert isinstance(failure, BadInput) and words in failure.error.message


def test_an_error_page_is_no_sample_and_no_fault_of_the_rule(product):
    pages = [response(article(n).encode(), url=f"https://news.example/news/{n}") for n in range(12)]
    missing = response(
        redesigned_article(99).encode(), status="404 Not Found", url="https://news.example/news/99"
    )
    archive = product.write("crawl.warc", b"".join([missing, *pages]))
    learned = product.run("learn", archive, "--type", "page")
    assert "NOT_FOUND" in learned.stderr and len(learned.json) == 1
    tried = product.run("rules", "test", product.write("rules.json", learned.stdout), archive)
    assert "news/99" not in tried.stdout and "left out 4" in tried.stderr
