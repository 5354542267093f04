"""By computation only: nothing here opens a connection."""

from ipaddress import ip_address

import pytest

from issuetracker.domain.failures import Code
from issuetracker.fetch.addresses import is_allowed, parse_networks
from issuetracker.fetch.guard import Guard
from tests.support.fetching import failure

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 168.63.129.16 169.254.169.254 172.16.0.1
    192.0.0.8 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::ffff:0:7f00:1 64:ff9b::7f00:1 64:ff9b::a9fe:a9fe
    64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: 2002:a00:1:: 3fff::1 5f00::1 fc00::1 fd00:ec2::254
    fe80::1 fec0::1 ff02::1
"""
PUBLIC = "8.8.8.8 172.32.0.1 223.130.200.104 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::"
LOOPBACK_SPELLINGS = """
    127.0.0.1 127.1 2130706433 0177.0.0.1 0x7f.0.0.1 0x7f000001 127.0.0.1. １２７.０.０.１ 127。0。0。1
    %31%32%37.0.0.1 [::1] [0:0:0:0:0:0:0:1] [::ffff:127.0.0.1] [::FFFF:7F00:1] 0 news.test@127.0.0.1
    127.0.0.1\\@news.test 127.0.0.1#@news.test
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not is_allowed(ip_address(address), ())


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address_is_allowed(address):
    assert is_allowed(ip_address(address), ())


def test_an_opened_range_covers_its_mapped_form_and_nothing_else():
    networks = parse_networks([" 10.1.2.3/16", "fd00::/64"])
    addresses = ["10.1.9.9", "::ffff:10.1.9.9", "fd00::5", "10.2.0.1", "64:ff9b::a01:909", "127.0.0.1"]
    assert [address for address in addresses if is_allowed(ip_address(address), networks)] == addresses[:3]


@pytest.mark.parametrize("host", LOOPBACK_SPELLINGS.split())
async def test_no_spelling_of_an_address_gets_past_the_guard(host):
    error = await failure(Guard().check_url(f"http://{host}/"))
    assert error.code is Code.BLOCKED_HOST
    assert "ALLOW_NETWORKS" in error.message


@pytest.mark.parametrize(
    "url",
    ["file:///notes.txt", "ftp://a.test/", "a.test/x", "http://", "http://a..test/", "http://[fe80::1%25e]/"],
)
async def test_only_well_formed_http_urls_pass(url):
    assert (await failure(Guard().check_url(url))).code is Code.INVALID_URL
