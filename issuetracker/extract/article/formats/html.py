"""A body as HTML that is safe to show."""

import nh3

from issuetracker.extract.article.formats.writing import Paragraph, write_html, write_line

# Nothing else is written. The sanitiser sees to it that a slip in the writer cannot reach a reader's browser.
_CLEANER = nh3.Cleaner(
    tags={
        *("p", "br", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "ul", "ol", "li"),
        *("table", "thead", "tbody", "tfoot", "tr", "td", "th"),
        *("a", "img", "strong", "em", "del", "sub", "sup", "code"),
    },
    attributes={
        "a": {"href"},
        "img": {"src", "alt"},
        "ol": {"start"},
        "code": {"class"},
        **{cell: {"colspan", "rowspan"} for cell in ("td", "th")},
    },
    url_schemes={"http", "https", "mailto", "tel"},
    link_rel=None,
)


def as_html(paragraphs: list[Paragraph]) -> str:
    return _CLEANER.clean(write_html(paragraphs, lambda each: "<br>\n".join(map(write_line, each.lines))))
