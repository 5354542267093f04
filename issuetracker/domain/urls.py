"""URLs and hosts, read as a browser reads them."""

import hashlib
import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

from ada_url import join_url, normalize_url

from issuetracker.domain.failures import Code, CrawlError

MAX_URL_CHARS = 8192

_TRACKING = re.compile(
    r"(?:utm_\w*|[fg]bclid|gclid|gclsrc|dclid|[gw]braid|msclkid|yclid|twclid|ttclid|igshid|srsltid|gad_\w+"
    r"|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok|ocid|cmpid|ref_src|napm|pk_(?:campaign|kwd|source|medium)"
    r"|mtm_\w+|n_(?:media|query|rank|ad|ad_group|keyword|keyword_id|campaign_type)|phpsessid|jsessionid)"
    r"(?:=|$)",
    re.IGNORECASE,
)
# Java's and its imitators' parameter, and ASP.NET's step: `/(S(...))/`, `/(X(1)S(...))/`, once `/(...)/`.
_SESSION_IN_PATH = re.compile(
    r";(?:j?sessionid|phpsessid|session_id|sid(?==[^/?;]{16}))=[^/?]*"
    r"|/\((?:(?:[a-z]\([\w-]+\))+|[a-z0-5]{24})\)(?=/)",
    re.IGNORECASE,
)
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_PARTS = re.compile(
    r"(?P<scheme>https?://)(?:[^/@]*@)?"
    r"(?P<authority>(?P<host>\[[^\]]+\]|[^/:.]{1,63}(?:\.[^/:.]{1,63})*)\.?(?::\d+)?)"
    r"(?P<path>/[^?#]*)(?:\?(?P<query>[^#]*))?(?P<fragment>#.*)?"
)
# Written as a browser would, with no credentials, fragment, dot segment, session or needless escape.
# `\w` is spelled out, since a set that holds it is matched more slowly.
_PLAIN = re.compile(
    r"(https?://([a-z0-9.-]{1,100}[a-z0-9](?::\d+)?))((?:/(?!\.)(?:[A-Za-z0-9_~.,+-]++|%[89A-F][0-9A-F])*+)++)"
    r"(?:\?((?:[A-Za-z0-9_~.,=+&-]++|%[89A-F][0-9A-F])++))?",
    re.ASCII,
)
_IP_LITERAL = re.compile(r"[\d.]+$|.*:")


def _invalid(url: str, why: str) -> CrawlError:
    return CrawlError(Code.INVALID_URL, f"{url[:200]!r} {why}")


@lru_cache(maxsize=1024)
def _parse(url: str, base: str | None = None) -> re.Match[str]:
    """The parts of the URL as a browser would write it. Splitting it here is faster than asking ada."""
    try:
        if "\x00" in url:
            raise ValueError
        is_as_written = len(url) > MAX_URL_CHARS or _plain(url)
        href = url if is_as_written else join_url(base, url) if base else normalize_url(url)
    except ValueError:
        raise _invalid(url, "is not a URL; give an absolute http or https address") from None
    if len(href) > MAX_URL_CHARS:
        raise _invalid(url, f"is longer than {MAX_URL_CHARS} characters")
    if not href.startswith(("http:", "https:")):
        raise _invalid(url, "is not an http or https URL")
    parts = _PARTS.fullmatch(href)
    if parts is None or len(parts["host"]) > 253:
        raise _invalid(url, "has a malformed host name")
    return parts


def checked_url(url: str) -> str:
    """The URL as a browser would write it, escapes kept. Raises INVALID_URL."""
    return _parse(url)[0]


@lru_cache(maxsize=1024)
def _is_normal_origin(origin: str) -> bool:
    try:
        return _parse(origin)[0] == f"{origin}/"
    except CrawlError:
        return False


@lru_cache(maxsize=16)
def _plain(url: str) -> re.Match[str] | None:
    """Most addresses need no parser, which counts when a sitemap has 50,000."""
    parts = _PLAIN.fullmatch(url) if len(url) <= MAX_URL_CHARS else None
    return parts if parts and _is_normal_origin(parts[1]) else None


def resolve_link(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """Where a link on the page at `base` leads, or None if not to an http(s) address."""
    if href.startswith("/") and (page := _plain(base)):
        whole = f"{base.partition('/')[0]}{href}" if href.startswith("//") else page[1] + href
    else:
        whole = href
    if _plain(whole):
        return whole
    if encoding != "utf-8" and not href.isascii():
        # A browser writes the query, and only the query, in the page's own encoding.
        address, hash_mark, fragment = href.partition("#")
        path, question_mark, query = address.partition("?")
        query = _NON_ASCII.sub(
            lambda run: quote(run[0], encoding=encoding, errors="xmlcharrefreplace"), query
        )
        href = path + question_mark + query + hash_mark + fragment
    try:
        return _parse(href, base)[0]
    except CrawlError:
        return None


@lru_cache(maxsize=1024)
def host_of(url: str) -> str:
    """The normal form of a URL's host: lower case, IDNA, no port, brackets or trailing dot."""
    if plain := _plain(url):
        return plain[2].partition(":")[0]
    return _parse(url)["host"].strip("[]")


def normalize_host(host: str) -> str:
    """As `host_of`, for a bare host with an optional port. Raises INVALID_URL."""
    host = host.strip()
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    try:
        if re.search(r"[/\\?#@*]", host):
            raise _invalid(host, "")
        return host_of(f"http://{host}/")
    except CrawlError:
        raise _invalid(host, "is not a host name") from None


def without_credentials(url: str) -> str:
    if "@" not in url:
        return url
    parts = _parse(url)
    return parts["scheme"] + parts[0][parts.start("authority") :]


def origin_of(url: str) -> str:
    parts = _parse(url)
    return parts["scheme"] + parts["authority"]


def path_and_query(url: str) -> str:
    path, query = _parse(url).group("path", "query")
    return f"{path}?{query}" if query else path


def has_session(url: str) -> bool:
    return bool(_SESSION_IN_PATH.search(url))


@lru_cache(maxsize=1024)
def public_url(url: str) -> str:
    """The address that a record carries: no credentials, fragment or tracking parameters."""
    if (plain := _plain(url)) and not plain[4]:
        return url
    parts = _parse(url)
    parameters = [part for part in (parts["query"] or "").split("&") if part and not _TRACKING.match(part)]
    query = "?" + "&".join(parameters) if parameters else ""
    # Single-page sites name the page in the fragment.
    fragment = parts["fragment"] or ""
    route = fragment if fragment.startswith(("#!", "#/")) and len(fragment) > 2 else ""
    path, sessions = _SESSION_IN_PATH.subn("", parts["path"])
    address = parts["scheme"] + parts["authority"] + path + query + route
    return normalize_url(address) if sessions else address  # What stood before the session may be "..".


def _plain_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return (
        character
        if character.isascii() and (character.isalnum() or character in "-._~")
        else match[0].upper()
    )


@lru_cache(maxsize=1024)
def url_id(url: str) -> str:
    """A stable id, shared by spellings of one address: either scheme, any order of parameters."""
    return hashlib.sha256(url_key(url).encode()).hexdigest()[:32]


def url_key(url: str) -> str:
    """What `url_id` is the hash of."""
    if plain := _plain(url):
        _, authority, path, query = plain.groups("")
        parameters = query.split("&")
        if not query or (all(parameters) and not any(map(_TRACKING.match, parameters))):
            return f"{authority}{path}?{_in_order(parameters) if '&' in query else query}"
    authority, _, rest = public_url(url).partition("://")[2].partition("/")
    path, _, query = _ESCAPE.sub(_plain_escape, rest).partition("?")
    return f"{authority.replace('.:', ':').removesuffix('.')}/{path}?{_in_order(query.split('&'))}"


def _in_order(parameters: list[str]) -> str:
    return "&".join(sorted(parameters, key=lambda part: part.partition("=")[0]))


@cache
def _suffix_list() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


@lru_cache(maxsize=4096)
def site_of(host: str) -> str:
    """The registrable domain, which sibling hosts share: `n.news.example.co.kr` gives `example.co.kr`."""
    if _IP_LITERAL.match(host):
        return host
    return str(_suffix_list().privatesuffix(host) or host)


def same_site(url: str, other: str) -> bool:
    host, other_host = host_of(url), host_of(other)
    return host == other_host or site_of(host) == site_of(other_host)
