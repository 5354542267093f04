"""The functions that run in the pool, by name: a process that only sends them need not import their code."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

__all__ = [
    "assess",
    "borrow",
    "combine",
    "is_settled",
    "judge_hops",
    "judge_reply",
    "product_prompt",
    "prompt_for",
    "propose",
    "propose_from_examples",
    "read_page",
    "read_product_reply",
    "split_templates",
    "step",
    "with_operators_keys",
    "words_in",
]


class _Named:
    """It is unpickled as the function itself."""

    def __init__(self, name: str) -> None:
        self._name = f"issuetracker.{name}"

    def __call__(self, *arguments: object) -> object:
        return resolve_name(self._name)(*arguments)

    def __reduce__(self) -> tuple[object, ...]:
        return resolve_name, (self._name,)


if TYPE_CHECKING:
    from issuetracker.extract.product.llm_reading import product_prompt, read_product_reply
    from issuetracker.extract.read import read_page
    from issuetracker.extract.screening.hops import judge_hops
    from issuetracker.learn.borrowing.kinship import words_in
    from issuetracker.learn.borrowing.proposing import borrow
    from issuetracker.learn.learner import (
        combine,
        is_settled,
        judge_reply,
        prompt_for,
        propose,
        split_templates,
    )
    from issuetracker.learn.own_fields.steps import step
    from issuetracker.learn.repair import with_operators_keys
    from issuetracker.learn.taught import propose_from_examples
    from issuetracker.learn.validate.assess import assess
else:
    product_prompt = _Named("extract.product.llm_reading:product_prompt")
    read_product_reply = _Named("extract.product.llm_reading:read_product_reply")
    read_page = _Named("extract.read:read_page")
    judge_hops = _Named("extract.screening.hops:judge_hops")
    words_in = _Named("learn.borrowing.kinship:words_in")
    borrow = _Named("learn.borrowing.proposing:borrow")
    combine = _Named("learn.learner:combine")
    is_settled = _Named("learn.learner:is_settled")
    judge_reply = _Named("learn.learner:judge_reply")
    prompt_for = _Named("learn.learner:prompt_for")
    propose = _Named("learn.learner:propose")
    split_templates = _Named("learn.learner:split_templates")
    step = _Named("learn.own_fields.steps:step")
    with_operators_keys = _Named("learn.repair:with_operators_keys")
    propose_from_examples = _Named("learn.taught:propose_from_examples")
    assess = _Named("learn.validate.assess:assess")
