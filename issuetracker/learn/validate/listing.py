"""Judging what a list rule reads: cards or rows that lead to distinct detail pages, each with its own title."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from issuetracker.domain.failures import CrawlError
from issuetracker.domain.records import Link
from issuetracker.domain.urls import same_site, url_id
from issuetracker.extract.document.text import text_of, width
from issuetracker.extract.embedded.jsonld import as_list
from issuetracker.extract.listing.link_shapes import (
    has_article_address,
    is_service_address,
    rearranges,
    shape_of,
)
from issuetracker.extract.listing.rule import read_links
from issuetracker.extract.rules.apply import read_field
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.extract.rules.values import Page
from issuetracker.learn.labels.label import Source
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.validate.verdicts import Opinion, PageResult, Verdict, quote

MIN_ITEM_SHARE = 0.75
MAX_LABEL_SIZE = 25
MAX_CARD_DEPTH = 4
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
    is_unlinked = is_built and set(values["item_link"]).isdisjoint(sample.anchors.values())
    known = () if is_unlinked else sample.links
    reach, items = _judge_reach(known, links, len(rows)), _judge_links(sample, known, links)
    opinions = list(_opinions(sample, known, links, is_disputed=bool(reach.objection or items.objection)))
    verdicts = {
        # One dispute is enough, and it is the links that a reviewer can compare.
        "item_container": reach.with_opinions(each for each in opinions if each.agrees),
        "item_link": items.with_opinions(opinions),
    }
    for name, texts, limit in (
        ("item_title", [link.title for link in links if link.title], MAX_TITLE_CHARS),
        ("item_snippet", [link.snippet for link in links if link.snippet], MAX_SNIPPET_CHARS),
    ):
        if texts and any(name in row and row[name].is_filled for row in rows):
            values[name] = texts
            verdicts[name] = _judge_texts(name, texts, len(links), limit)
    return PageResult(values, verdicts)


def _judge_reach(known: Sequence[Link], links: Sequence[Link], rows: int) -> Verdict:
    wanted = {url_id(link.url) for link in known}
    found = len(wanted.intersection(url_id(link.url) for link in links))
    score = found / len(wanted) if wanted else 0.5
    why = f"reaches {found} of the page's {len(wanted)} articles; it must match each item, not the whole list"
    if len(links) == 1 < len(wanted):
        return Verdict(score, why if rows == 1 else f"has {rows} rows that lead to one page")
    if not wanted:
        return Verdict(score, doubt="cannot be checked, as no link on the page looks like a headline")
    return Verdict(score, objection=why if score < MIN_RECALL else None)


def _judge_links(sample: Sample, known: Sequence[Link], links: Sequence[Link]) -> Verdict:
    wanted = {url_id(link.url) for link in known}
    shapes = {shape_of(link.url) for link in known}
    others = [link for link in links if url_id(link.url) not in wanted]
    strays = list(_no_items(sample, links, others))
    if (share := 1 - len(strays) / len(links)) < MIN_ITEM_SHARE:
        why = "sort, filter or page the list, or belong to a menu"
        return Verdict(share, f"gives {len(strays)} of {len(links)} links that {why}, as {quote(strays[0])}")

    def is_familiar(url: str) -> bool:
        if url in strays or is_service_address(url, sample.url):
            return False
        return same_site(url, sample.url) and (has_article_address(url) or shape_of(url) in shapes)

    odd = [link.url for link in others if not is_familiar(link.url)] if wanted else strays
    if (share := 1 - len(odd) / len(links)) < MIN_ITEM_SHARE:
        why = f"gives {len(odd)} of {len(links)} links unlike the page's headlines, as {quote(odd[0])}"
        return Verdict(share, objection=why)
    return Verdict(share)


def _no_items(sample: Sample, links: Sequence[Link], doubtful: Sequence[Link]) -> Iterator[str]:
    """An address that looks like a section's or a tag's may be a product's, so its card has a say."""
    urls = {link.url for link in links}
    anchors = {anchor: url for anchor, url in sample.anchors.items() if url in urls}
    held = {(holder, url) for anchor, url in anchors.items() for holder in (anchor, *anchor.iterancestors())}
    counts = Counter(holder for holder, _ in held)
    menus = set(sample.document.select(_MENUS))
    in_menus = {url for anchor, url in anchors.items() if anchor in menus}
    outside_menus = {url for anchor, url in anchors.items() if anchor not in menus}
    labels_only = urls - {
        url
        for anchor, url in anchors.items()
        for card in (anchor, *islice(anchor.iterancestors(), MAX_CARD_DEPTH))
        if counts[card] == 1 and (card.find(".//img") is not None or width(text_of(card)) > MAX_LABEL_SIZE)
    }
    for link in doubtful:
        url = link.url
        is_section = url in in_menus or is_service_address(url, sample.url)
        if (
            rearranges(link, sample.url)
            or url in in_menus - outside_menus
            or (is_section and url in labels_only)
        ):
            yield url


def _opinions(
    sample: Sample, known: Sequence[Link], links: Sequence[Link], *, is_disputed: bool
) -> Iterator[Opinion]:
    """A page may hold several lists and declare one, and a list's items change, so those dispute nothing."""
    readings = {
        Source.STORED: [link["url"] for link in sample.earlier.get("links") or ()],
        Source.METADATA: list(_declared_items(sample)),
        Source.HEURISTIC: [link.url for link in known],
    }
    for source, urls in readings.items():
        common = set(map(url_id, urls)).intersection(url_id(link.url) for link in links)
        if is_disputed and source is Source.HEURISTIC:
            yield Opinion(source, "\n".join(urls), False)
        elif len(common) >= MIN_ITEM_SHARE * len(links):
            yield Opinion(source, "\n".join(urls), True)


def _declared_items(sample: Sample) -> Iterator[str]:
    """The addresses in the page's schema.org `ItemList`."""
    objects = sample.metadata.jsonld
    for each in (*objects, *(inner for item in objects for inner in as_list(item.get("mainEntity")))):
        for entry in as_list(each.get("itemListElement")) if isinstance(each, dict) else ():
            item = entry.get("url") or entry.get("item") if isinstance(entry, dict) else entry
            address = item.get("url") or item.get("@id") if isinstance(item, dict) else item
            if isinstance(address, str) and (url := sample.document.resolve(address)):
                yield url


def _judge_texts(name: str, texts: Sequence[str], items: int, limit: int) -> Verdict:
    if max(map(len, texts)) > limit:
        return Verdict(0, f"gives {max(map(len, texts))} characters for one item")
    if name == "item_title" and len(texts) > 2 and len(set(texts)) * 2 <= len(texts):
        return Verdict(0, f"gives the same text for most items, {quote(texts[0])}")
    return Verdict(len(texts) / items)
