"""Pages that a browser saved as one file."""

import base64
import quopri

import pytest

from issuetracker.operations.inputs import read_inputs
from tests.support.news_site import PAGE_RULE, article, title

URL = "https://news.example/news/1"


def part(body, url=URL, kind="text/html", coding="quoted-printable", name="top"):
    data = quopri.encodestring(body) if coding == "quoted-printable" else base64.encodebytes(body)
    head = f"Content-Type: {kind}\nContent-ID: <{name}@mhtml.blink>\nContent-Transfer-Encoding: {coding}"
    return f"--B\n{head}\nContent-Location: {url}\n\n".encode() + data + b"\n"


def archive(*parts):
    head = b'From: <Saved by Blink>\nMIME-Version: 1.0\nContent-Type: multipart/related;\n\tboundary="B"\n\n'
    picture = part(b"\x89PNG", "https://news.example/a.png", "image/png", "base64", "picture")
    return (head + b"".join(parts) + picture + b"--B--\n").replace(b"\n", b"\r\n")


def opened(folder, data):
    (folder / "page.mhtml").write_bytes(data)
    [page] = read_inputs([str(folder / "page.mhtml")], [], None)
    return page


@pytest.mark.parametrize("coding", ["quoted-printable", "base64"])
def test_a_saved_archive_is_read_under_its_own_address(product, coding):
    legacy = article(1).replace('<meta charset="utf-8">', "").encode("cp949")
    path = product.write("page.mhtml", archive(part(legacy, kind="text/html; charset=euc-kr", coding=coding)))
    [line] = product.run("extract", path, "--rule", product.write("rule.json", PAGE_RULE)).lines
    assert (line["url"], line["title"]) == (URL, title(1))


@pytest.mark.parametrize("line_end", [b"\n", b"\r", b"  \r\n"])
def test_line_ends_do_not_matter(tmp_path, line_end):
    page = opened(tmp_path, archive(part(article(1).encode())).replace(b"\r\n", line_end))
    assert page.body.decode() == article(1)


def test_a_shell_gives_its_frame(tmp_path):
    shell = part(b'<iframe src="cid:inner@mhtml.blink"></iframe>', "https://news.example/kim/1")
    page = opened(tmp_path, archive(shell, part(article(1).encode(), name="inner")))
    assert page.url == URL and title(1).encode() in page.body


def test_an_archive_with_no_whole_page_is_refused(tmp_path):
    assert "no HTML page" in opened(tmp_path, archive()).error.message
    assert "cut short" in opened(tmp_path, archive(part(article(1).encode()))[:900]).error.message
