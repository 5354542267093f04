"""Pages that are read again at an interval, until they are gone and after."""

import json

from tests.support.news_site import LIST_RULE, PAGE_RULE, Reply, article, listing
from tests.support.product import wait_for
from tests.support.topics import consumed


class Offer:
    """A product's page that honours its ETag, and gives `absence` as many times as `misses` says."""

    def __init__(self, name):
        self.name, self.price, self.misses, self.absence = name, 10_000, 0, Reply(status=404)

    def __call__(self, request):
        if self.misses:
            self.misses -= 1
            return self.absence
        etag = f'"{self.price}"'
        if request.headers.get("if-none-match") == etag:
            return Reply(status=304)
        offer = {"@type": "Offer", "price": self.price, "priceCurrency": "KRW", "availability": "InStock"}
        data = json.dumps(
            {"@context": "https://schema.org", "@type": "Product", "name": self.name, "offers": offer}
        )
        html = f"""<html><head><title>{self.name}</title><script type="application/ld+json">{data}</script></head>
            <body><h1>{self.name}</h1><p class="price">{self.price:,}원</p><button>장바구니 담기</button></body></html>"""
        return Reply(html, headers={"ETag": etag, "Content-Type": "text/html; charset=utf-8"})


def news_of(product, name):
    """Each published price, and whether the page was gone."""
    records = [record for record in consumed(product, "normalized") if record.get("name") == name]
    return [(record["price"], bool(record.get("gone_at"))) for record in records]


def wait_for_visits(site, path, more):
    before = len(site.hits(path))
    wait_for(lambda: len(site.hits(path)) >= before + more)


def test_a_page_given_no_type_is_watched_through_a_change_a_blip_its_removal_and_its_return(product, site):
    kettle = site.pages["/goods/17"] = Offer("무쇠 주전자")
    site.pages["/board/3"] = listing([1, 2, 3])
    urls = [site.url(path) for path in ("/goods/17", "/board/3", "/news/9", "/typo", "/goods/typo")]
    product.run(
        "sources", "add", "--from-file", product.write("urls.txt", "\n".join(urls[:4])), "--every", "200ms"
    )
    product.run("sources", "add", urls[4], "--type", "product", "--every", "200ms")
    product.daemon()
    wait_for(lambda: news_of(product, kettle.name))
    kettle.misses = 2
    wait_for_visits(site, "/goods/17", 4)
    kettle.price = 9_000
    wait_for(lambda: len(news_of(product, kettle.name)) == 2)
    kettle.misses = 10_000
    wait_for_visits(site, "/goods/17", 5)

    sources = product.run("sources", "list", "--json").json
    assert [source["target_type"] for source in sources] == ["product", "list", "page", "list", "product"]
    assert sources[0]["gone_at"] and sources[2]["last_error"].startswith("NO_RULE")
    kettle.misses = 0
    wait_for(lambda: len(news_of(product, kettle.name)) == 4)
    wait_for_visits(site, "/goods/17", 2)
    assert news_of(product, kettle.name) == [
        ("10000", False),
        ("9000", False),
        ("9000", True),
        ("9000", False),
    ]
    assert sorted(letter["url"] for letter in consumed(product, "dlq")) == sorted(urls[3:])
    assert product.value("SELECT gone_at FROM sources WHERE id = 1") is None


def test_a_lists_items_are_rechecked_after_they_have_left_it_but_not_for_ever(product, site):
    kettle = site.pages["/news/1"] = Offer("무쇠 주전자")
    teapot = site.pages["/news/2"] = Offer("백자 다관")
    site.pages["/list"] = listing([1, 2, 3])
    product.add_rule(site.host, LIST_RULE, target_type="list")
    product.add_rule(site.host, PAGE_RULE)
    product.run("sources", "add", site.url("/list"), "--every", "300ms", "--recheck", "300ms")
    product.daemon()
    wait_for(lambda: news_of(product, kettle.name) and news_of(product, teapot.name))
    site.pages |= {"/list": listing([3]), "/news/3": article(3).replace('id="story"', "")}
    teapot.absence = Reply(status=302, headers={"Location": "/"})
    site.pages["/"] = listing([4, 5, 6])
    kettle.price, teapot.misses = 9_000, 10_000
    wait_for(lambda: len(news_of(product, kettle.name) + news_of(product, teapot.name)) == 4)
    assert news_of(product, kettle.name) == [("10000", False), ("9000", False)]
    assert news_of(product, teapot.name) == [("10000", False), ("10000", True)]
    assert "Rechecks 3 items every 0.3s, 1 gone, 1 failing (" in product.run("sources", "list").stdout
    assert consumed(product, "dlq") == []

    product.sql("UPDATE watched_items SET listed_at = now() - interval '31 days' WHERE url NOT LIKE '%/3'")
    product.wait_for_count("watched_items", 1)
