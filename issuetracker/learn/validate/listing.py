"""Judging what a list rule reads: links that lead to articles, each with its own title."""

from collections.abc import Sequence

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.records import Link
from issuetracker.domain.urls import same_site, url_id
from issuetracker.extract.listing.link_shapes import has_article_address, is_service_address, shape_of
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.rules.apply import read_field
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.values import Page
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.validate.verdicts import PageResult, Verdict, quote

MIN_ARTICLE_SHARE = 0.75
MIN_RECALL = 0.15
MAX_TITLE_CHARS = 300
MAX_SNIPPET_CHARS = 2000

_MENUS = "nav a, body > header a, body > footer a, [role=navigation] a, #header a, #footer a, #gnb a, .menu a"


def judge_lists(samples: Sequence[Sample], rule: CompiledRule) -> list[PageResult]:
    return [_judge(sample, rule) for sample in samples]


def _judge(sample: Sample, rule: CompiledRule) -> PageResult:
    page, container = Page(sample.document, sample.metadata), rule.fields.get("item_container")
    try:
        links = read_links(page, rule).links
        rows = read_field(page, container).rows if container else ()
    except CrawlError as error:
        return PageResult(error=error.message)
    values = {"item_link": [link.url for link in links]}
    # The page's own links say nothing of addresses that a rule builds, or reads from JSON.
    is_built = container and not rule.fields["item_link"].is_plain_css
    known = () if is_built and set(values["item_link"]).isdisjoint(sample.anchors.values()) else sample.links
    verdicts = {"item_container": _judge_reach(known, links), "item_link": _judge_links(sample, known, links)}
    for name, texts, limit in (
        ("item_title", [link.title for link in links if link.title], MAX_TITLE_CHARS),
        ("item_snippet", [link.snippet for link in links if link.snippet], MAX_SNIPPET_CHARS),
    ):
        if texts and any(name in row and row[name].is_filled for row in rows):
            values[name] = texts
            verdicts[name] = _judge_texts(name, texts, len(links), limit)
    return PageResult(values, verdicts)


def _judge_reach(known: Sequence[Link], links: Sequence[Link]) -> Verdict:
    wanted = {url_id(link.url) for link in known}
    if not wanted:
        return Verdict(0.5, doubt="cannot be checked, as no link on the page looks like a headline")
    found = len(wanted.intersection(url_id(link.url) for link in links))
    if found < MIN_RECALL * len(wanted) or len(links) == 1 < len(wanted):
        why = f"reaches {found} of the page's {len(wanted)} articles; it must match each item, not the whole list"
        return Verdict(found / len(wanted), why)
    return Verdict(found / len(wanted))


def _judge_links(sample: Sample, known: Sequence[Link], links: Sequence[Link]) -> Verdict:
    wanted = {url_id(link.url) for link in known}
    shapes = {shape_of(link.url) for link in known}
    in_menus = {sample.anchors.get(anchor) for anchor in sample.document.select(_MENUS)}

    def leads_to_article(url: str) -> bool:
        if url_id(url) in wanted:
            return True
        if url in in_menus or url_id(url) == url_id(sample.url) or is_service_address(url, sample.url):
            return False
        return not wanted or (
            same_site(url, sample.url) and (has_article_address(url) or shape_of(url) in shapes)
        )

    strays = [link.url for link in links if not leads_to_article(link.url)]
    share = 1 - len(strays) / len(links)
    if share < MIN_ARTICLE_SHARE:
        return Verdict(
            share, f"gives {len(strays)} of {len(links)} links that are not articles, as {quote(strays[0])}"
        )
    return Verdict(share)


def _judge_texts(name: str, texts: Sequence[str], items: int, limit: int) -> Verdict:
    if max(map(len, texts)) > limit:
        return Verdict(0, f"gives {max(map(len, texts))} characters for one item")
    if name == "item_title" and len(texts) > 2 and len(set(texts)) * 2 <= len(texts):
        return Verdict(0, f"gives the same text for most items, {quote(texts[0])}")
    return Verdict(len(texts) / items)
