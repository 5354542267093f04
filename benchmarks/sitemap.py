"""Seconds of CPU to read a sitemap of 50,000 dated URLs: python -m benchmarks.sitemap"""

import time
from datetime import UTC, datetime, timedelta
from statistics import median

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.extract.read import read_page

URLS, ROUNDS = 50_000, 5
PATHS = {
    "plain": "/news/2026/story-{}",
    "two parameters": "/news/view.html?no={}&amp;section=2",
    "escaped Hangul": "/product/%EB%A6%B0%EB%84%A8-%EC%85%94%EC%B8%A0/{}/",
}


def sitemap(path: str) -> bytes:
    start = datetime(2024, 1, 1, tzinfo=UTC)
    entries = (
        f"<url><loc>https://post.example{path.format(n)}</loc>"
        f"<lastmod>{(start + timedelta(minutes=n)).isoformat()}</lastmod>"
        "<changefreq>daily</changefreq><priority>0.8</priority></url>\n"
        for n in range(URLS)
    )
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(entries)}</urlset>'.encode()


def seconds(body: bytes) -> float:
    start = time.process_time()
    reading = read_page(RawPage("https://post.example/sitemap.xml", body), {}, ReadOptions())
    if reading.error:
        raise reading.error
    return time.process_time() - start


if __name__ == "__main__":
    for name, path in PATHS.items():
        body = sitemap(path)
        print(f"{name}: {median(seconds(body) for _ in range(ROUNDS)):.2f} s")
