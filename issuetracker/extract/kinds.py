"""Whether a page is an article, a list of articles or a product."""

from issuetracker.extract.generic_links import find_teasers
from issuetracker.extract.metadata import Metadata
from issuetracker.extract.product.read import is_product_page
from issuetracker.extract.tree import Document
from issuetracker.model.rules import TargetType


def detect_type(document: Document, metadata: Metadata) -> TargetType:
    if is_product_page(document, metadata):
        return TargetType.PRODUCT
    if metadata.article or metadata.published:
        return TargetType.PAGE
    linked = sum(len(teaser.title) for teaser in find_teasers(document))
    return TargetType.LIST if linked * 4 > len(document.visible_text()) else TargetType.PAGE
