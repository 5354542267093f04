"""What the fault run feeds the workers, and what must become of each input."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from tests.support.news_site import Reply, Request, Site, article, title

RULED_HOSTS = tuple(f"ruled{n}.example" for n in range(12))
UNRULED_HOSTS = tuple(f"unruled{n}.example" for n in range(4))
LATE_HOST = "late.example"  # Gets its rule in mid-stream.
RULED_SITES = ("127.0.0.2", "127.0.0.3", "127.0.0.4", "127.0.0.5")
UNRULED_SITES = ("127.0.0.6",)

_CRAWLED_SHARE = 0.3
_REPLY_SECONDS = 0.005  # So that a fault finds requests under way.


class Fate(StrEnum):
    STORED = "stored"
    PARKED = "parked"
    DEAD = "dead-lettered"


@dataclass(frozen=True)
class Input:
    key: str | bytes  # The URL, or the whole message where it has no usable one.
    topic: str
    message: bytes
    fate: Fate
    title: str | None = None


def raw_page(
    host: str, number: int, fate: Fate, template: Callable[[int], str] = article, **fields: object
) -> Input:
    url = f"https://{host}/news/{number}"
    message = json.dumps({"url": url, "html": template(number), **fields}, ensure_ascii=False).encode()
    return Input(url, "fetched", message, fate, title(number))


def poison(mark: int) -> list[Input]:
    """Messages that no worker can take in. `mark` tells one helping from the next."""
    url = f"https://{RULED_HOSTS[0]}/poison/{mark}"
    anywhere = [
        f'{{"url": "{url}", "html": "<h1>cut sho'.encode(),
        b"\x00\xff\xfe" + random.Random(mark).randbytes(2000),
        f"[{mark}]".encode(),
        b"[" * 100_000 + str(mark).encode(),
        json.dumps({"html": f"<p>{mark}</p>"}).encode(),
        json.dumps({"url": mark, "html": "<p>a number for a URL</p>"}).encode(),
        json.dumps({"url": f"no\x00address {mark}", "html": "<p>text</p>"}).encode(),
        json.dumps({"url": url, "html": "<p>text</p>", "metadata": "no object"}).encode(),
    ]
    too_large = json.dumps(
        {"url": url, "html": "<p>text</p>", "metadata": {"note": "x" * 2_000_000}}
    ).encode()
    # The spaces keep each topic's copy apart.
    return [
        Input(value + b" " * spaces, topic, value + b" " * spaces, Fate.DEAD)
        for spaces, topic in enumerate(("fetched", "crawl.high", "crawl.low"))
        for value in (*anywhere, too_large)
    ]


def _failing_once(number: int) -> Callable[[Request], Reply]:
    replies = [Reply(status=503)]
    return lambda _: replies.pop() if replies else Reply(article(number))


def _raw_input(chance: random.Random, number: int) -> Input:
    roll = chance.random()
    if roll < 0.02:
        return raw_page(chance.choice(RULED_HOSTS), number, Fate.DEAD, status=404)
    if roll < 0.12:
        return raw_page(chance.choice(UNRULED_HOSTS), number, Fate.PARKED)
    return raw_page(LATE_HOST if roll < 0.2 else chance.choice(RULED_HOSTS), number, Fate.STORED)


def _crawl_job(chance: random.Random, number: int, site: Site) -> Input:
    """Also puts the page on the site."""
    path, roll = f"/news/{number}", chance.random()
    fate = Fate.STORED if site.host in RULED_SITES else Fate.PARKED
    # One page of each site stays broken. Many would get the site paused, which is right but slow.
    if not site.pages:
        site.pages[path], fate = Reply(status=500), Fate.DEAD
    elif roll < 0.04:
        site.pages[path], fate = Reply(status=chance.choice((403, 404, 410))), Fate.DEAD
    elif roll < 0.06:
        site.pages[path] = _failing_once(number)
    else:
        site.pages[path] = Reply(article(number), delay=_REPLY_SECONDS)
    url, topic = site.url(path), chance.choice(("crawl.high", "crawl.normal", "crawl.low"))
    return Input(url, topic, json.dumps({"url": url}).encode(), fate, title(number))


def stream(count: int, chance: random.Random, sites: Sequence[Site]) -> list[Input]:
    return [
        _crawl_job(chance, number, chance.choice(sites))
        if chance.random() < _CRAWLED_SHARE
        else _raw_input(chance, number)
        for number in range(count)
    ]
