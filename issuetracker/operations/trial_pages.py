"""Choosing among a command's inputs the pages to try each rule on. An archive may be of any size."""

from collections.abc import Callable, Iterable, Sequence

from issuetracker.domain.pages import RawPage
from issuetracker.domain.rules import Rule, choose_rules
from issuetracker.learn.samples.sample_set import MAX_SAMPLES
from issuetracker.operations.inputs import BadInput, Input
from issuetracker.operations.offline import gather_page, in_order
from issuetracker.worker.pipeline import Pipeline


def common_type(rules: Sequence[Rule]) -> str | None:
    """What the pages are read as. Among rules of several types, it is detected."""
    types = {rule.target_type for rule in rules}
    return types.pop() if len(types) == 1 else None


def _takers(rules: Sequence[Rule], page: RawPage, target_type: str) -> list[int]:
    """A lone rule is tried on every page. Where several cover one, those of its type come first."""
    covering = [n for n, rule in enumerate(rules) if len(rules) == 1 or choose_rules([rule], page.url)]
    return [n for n in covering if rules[n].target_type == target_type] or covering


async def trial_pages(
    pipeline: Pipeline, rules: Sequence[Rule], inputs: Iterable[Input], say: Callable[[str], None]
) -> tuple[list[list[RawPage]], bool]:
    """The pages of each rule, and whether every input could be read."""
    pages: list[list[RawPage]] = [[] for _ in rules]
    complete, untried = True, 0
    async for _, result in in_order(inputs, lambda item: gather_page(pipeline, item)):
        if isinstance(result, BadInput):
            complete &= result.is_error_page
            say(f"{result.url}: {result.error}")
        elif result.page:
            takers = [pages[n] for n in _takers(rules, result.page, result.reading.target_type)]
            untried += any(len(own) == MAX_SAMPLES for own in takers)
            for own in takers:
                own += [result.page] if len(own) < MAX_SAMPLES else []
    if untried:
        say(
            f"warning: a rule is tried on its first {MAX_SAMPLES} pages, which left out {untried:,}; "
            "`issuetracker extract --rule` reads them all"
        )
    return pages, complete
