"""What each built-in type brings to learning. The rest follows from a type's fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from issuetracker.domain.record_types import LIST, PAGE, PRODUCT
from issuetracker.extract.rules.compiled import CompiledRule
from issuetracker.learn.samples import templates
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.samples.sample_set import Pointers
from issuetracker.learn.selectors.article import fit_page_rule, with_optional_fields
from issuetracker.learn.selectors.listing import fit_list_rule
from issuetracker.learn.selectors.product import fit_product_rule
from issuetracker.learn.validate.article import judge_pages
from issuetracker.learn.validate.listing import judge_lists
from issuetracker.learn.validate.product import judge_products
from issuetracker.learn.validate.verdicts import PageResult

_Selectors = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Labeller:
    fit: Callable[[Sequence[Sample], Pointers | None], _Selectors]
    judge: Callable[[Sequence[Sample], CompiledRule], list[PageResult]]
    # Given the detected type, which alone does not overrule the one asked for: the text must bear it out.
    why_not: Callable[[Sample, str], str | None]
    is_copy: Callable[[Sample, Sample], bool] = lambda *_: False
    templates: Callable[[Sequence[Sample]], list[list[Sample]]] | None = None
    # Adds the fields that are too costly to fit again for each page that is held out.
    complete: Callable[[_Selectors, Sequence[Sample], Pointers | None], _Selectors] | None = None


LABELLERS: Mapping[str, Labeller] = {
    PAGE: Labeller(
        fit_page_rule,
        judge_pages,
        templates.why_no_article,
        templates.is_same_article,
        templates.article_templates,
        with_optional_fields,
    ),
    LIST: Labeller(fit_list_rule, judge_lists, templates.why_no_list),
    PRODUCT: Labeller(fit_product_rule, judge_products, templates.why_no_product, templates.is_same_product),
}
