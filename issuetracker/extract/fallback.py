"""What can be had from a page that no rule has read."""

from dataclasses import replace
from functools import partial

from issuetracker.domain.built_in_types import BUILT_IN_TYPES
from issuetracker.domain.failures import Code
from issuetracker.domain.readings import Reading, ReadOptions
from issuetracker.domain.record_types import LIST, PAGE
from issuetracker.domain.records import Article, Via
from issuetracker.extract.article.generic.read import read_with_origin
from issuetracker.extract.article.origin import Origin
from issuetracker.extract.article.parts import Part, later_parts, whole_article
from issuetracker.extract.article.rule import complete_article
from issuetracker.extract.attempts import record_of
from issuetracker.extract.document.text import width
from issuetracker.extract.document.tree import Document
from issuetracker.extract.embedded.article_body import body_in_state, declared_body
from issuetracker.extract.embedded.metadata import Metadata, read_metadata
from issuetracker.extract.listing.generic import read_generic_links
from issuetracker.extract.listing.paging import next_list_page
from issuetracker.extract.screening.block_pages import block_page_failure
from issuetracker.extract.screening.list_signs import is_list, may_be_teasers

_SHORTEST_SENTENCE = 25  # Counters and dates differ between two copies of one page.


def fall_back(document: Document, metadata: Metadata, failed: Reading, options: ReadOptions) -> Reading:
    """A block page's failure if one applies. Otherwise the failure stands, with a provisional record if wanted."""
    stopped = block_page_failure(document)
    is_shell = stopped is not None and stopped.code is Code.EMPTY_SHELL
    if is_shell and (not options.shells or _may_hold_user_record(document, failed)):
        stopped, is_shell = None, False
    if (
        is_shell
        and failed.target_type == PAGE
        and (article := _declared_article(document, metadata, options))
    ):
        return Reading(PAGE, record_of(document, Via.STRUCTURED, article), rule=failed.rule)
    if is_shell and failed.target_type == PAGE and body_in_state(document, metadata.title or ""):
        stopped = None  # A rule can read it, with no browser.
    if stopped and not (is_shell and failed.record):
        return Reading(failed.target_type, error=stopped, rule=failed.rule)
    if failed.target_type == PAGE:
        return _with_article(document, metadata, failed, options)
    if failed.target_type == LIST:
        links = read_generic_links(document) if options.generic or options.generic_links else None
        record = record_of(document, Via.GENERIC, links) if links else None
        return replace(failed, record=record, next_url=next_list_page(document, None))
    return failed


def _may_hold_user_record(document: Document, failed: Reading) -> bool:
    """Such a record may be a few words, or stand in a script, so little text does not make its page a shell."""
    if failed.target_type in BUILT_IN_TYPES:
        return False
    fields = failed.observation.fields.values() if failed.observation else None
    is_rules_fault = fields is not None and (not fields or any(field.length for field in fields))
    return is_rules_fault or not document.nodes("script") or bool(document.nodes('script[type*="json" i]'))


def _declared_article(document: Document, metadata: Metadata, options: ReadOptions) -> Article | None:
    """The article in a shell's JSON-LD."""
    if not (metadata.title and (body := declared_body(metadata))):
        return None
    article = complete_article({"title": metadata.title, "main_content": body.text}, metadata)
    return whole_article(article, Origin.of_json(document, body.values), (), options.body_formats)


def _with_article(document: Document, metadata: Metadata, failed: Reading, options: ReadOptions) -> Reading:
    article, origin = read_with_origin(document, metadata) if options.generic else (None, None)
    if article is None and not options.guess_parts:
        return failed
    if article is None:
        # The later parts are fetched all the same, so that they are parked with the first.
        unread = Article(metadata.title or "", "")
        return replace(failed, next_url=later_parts(document, unread, partial(_new_text, document), None)[1])
    was_detected = document.page.target_type is None
    if not was_detected and may_be_teasers(document, article.main_content) and is_list(document, metadata):
        return failed
    later, next_url = (
        later_parts(document, article, _generic_part, None) if options.guess_parts else ([], None)
    )
    article = whole_article(article, origin, later, options.body_formats)
    return replace(failed, record=record_of(document, Via.GENERIC, article), next_url=next_url)


def _generic_part(document: Document) -> Part | None:
    article, origin = read_with_origin(document, read_metadata(document))
    return Part(article.title, article.main_content, article.images, origin) if article else None


def _new_text(first: Document, document: Document) -> Part:
    """What a later part says that the first does not, for want of a reader that knows its body."""
    known = {line for text in (first.visible_text(), *document.texts("a")) for line in text.split("\n")}
    lines = (line for line in document.visible_text().split("\n") if line not in known)
    body = "\n".join(line for line in lines if width(line) >= _SHORTEST_SENTENCE)
    return Part(read_metadata(document).title or "", body)
