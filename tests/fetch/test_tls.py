import ssl
import warnings

import pytest
import trustme

from issuetracker.domain.failures import Code
from issuetracker.fetch.tls import tls_context
from tests.support.fetching import failure
from tests.support.wire_server import reply, wire_server


@pytest.fixture
def authority(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    tls_context.cache_clear()
    yield authority
    tls_context.cache_clear()


def server_context(authority, old=False):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("news.test").configure_cert(context)
    if old:
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        with warnings.catch_warnings(action="ignore"):
            context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
    return context


async def test_the_certificate_is_checked_against_the_name(fetch, authority):
    async with wire_server(tls=server_context(authority)) as site:
        site.serve(reply("ok"))
        assert (await fetch(site.url("/", "news.test", "https"))).body == b"ok"
        error = await failure(fetch(site.url("/", "other.test", "https")))
    assert error.code is Code.UPSTREAM_ERROR
    assert "certificate is not trusted (Hostname mismatch" in error.message


async def test_old_tls_is_a_clear_error_until_that_site_opts_in(fetch, authority):
    async with wire_server(tls=server_context(authority, old=True)) as site:
        site.serve(reply("ok"))
        url = site.url("/", "news.test", "https")
        assert (await fetch(url, legacy_tls=True)).body == b"ok"
        error = await failure(fetch(url))
    assert "TLS handshake failed" in error.message
    assert "legacy_tls" in error.message


async def test_opting_in_to_old_tls_still_verifies_the_certificate(fetch, authority):
    async with wire_server(tls=server_context(trustme.CA(), old=True)) as site:
        error = await failure(fetch(site.url("/", "news.test", "https"), legacy_tls=True))
    assert "certificate is not trusted" in error.message
