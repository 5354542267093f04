"""Small pages and rules for the tests of reading."""

from datetime import UTC, datetime

from issuetracker.domain.pages import RawPage
from issuetracker.domain.readings import ReadOptions
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.rules import Rule
from issuetracker.extract.document.tree import parse_document
from issuetracker.extract.read import read_page

URL = "https://post.example/news/ferry"
FETCHED_AT = datetime(2026, 3, 6, 3, 0, tzinfo=UTC)
TITLE = "Ferry timetable changes in April"
STORY = (
    "The ferry will run twice a day from April, the harbour office said in a notice on Thursday morning.",
    "Islanders had asked for an evening crossing since the old boat was taken out of service last autumn.",
    "Fares stay as they are until the council has looked at the accounts again at the end of the summer.",
)
PAGE_SELECTORS = {"title": {"css": "h1"}, "main_content": {"css": "#content"}}
LIST_SELECTORS = {"item_container": {"css": "ul.news > li"}, "item_link": {"css": "a", "attribute": "href"}}
PAGE_RULE = Rule("post.example", PAGE, PAGE_SELECTORS, id=7, version=2)
LIST_RULE = Rule("post.example", LIST, LIST_SELECTORS, id=8)


def html_page(body, head=""):
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>"


def article_html(title=TITLE, paragraphs=STORY, after="", head=""):
    story = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return html_page(f'<h1>{title}</h1><div id="content">{story}</div>{after}', head)


def headlines(count=12):
    items = (
        f'<li><a href="/news/2026/{n + 1000}">Council weighs plan {n} for the old harbour wall</a></li>'
        for n in range(count)
    )
    return f'<ul class="news">{"".join(items)}</ul>'


def raw_page(content, url=URL, **details):
    details.setdefault("fetched_at", FETCHED_AT)
    return (
        RawPage.from_text(url, content, **details)
        if isinstance(content, str)
        else RawPage(url, content, **details)
    )


def document_of(content, url=URL, **details):
    return parse_document(raw_page(content, url, **details))


def read(content, *rules, options=None, **details):
    return read_page(
        raw_page(content, **details), {rule.target_type: rule for rule in rules}, options or ReadOptions()
    )


def page_rule(**selectors):
    return Rule("post.example", PAGE, PAGE_SELECTORS | selectors)
