from tests.support.news_site import raw_articles
from tests.support.topics import consumed


def test_a_100_mb_page_is_refused_and_its_neighbours_go_through(product):
    before, after = raw_articles("news.example", [1, 2])
    huge = {"url": "https://news.example/huge", "html": "<p>" + "x" * 100_000_000}
    done = product.run("submit", product.write("pages.jsonl", [before, huge, after]), expect=1)
    assert [line["error"]["code"] for line in done.lines] == ["TOO_LARGE"]
    assert [message["url"] for message in consumed(product, "fetched")] == [before["url"], after["url"]]
    (product.folder / "pages.jsonl").unlink()
