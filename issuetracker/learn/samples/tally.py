"""Sums of a weight for each run of a page's text, over any element, in constant time."""

from collections.abc import Iterable
from itertools import accumulate

from lxml.html import HtmlElement

from issuetracker.extract.document.layout import Layout


class Tally:
    def __init__(self, layout: Layout, weights: Iterable[float]) -> None:
        self._spans = layout.spans
        self._sums = [0.0, *accumulate(weights)]
        self.total = self._sums[-1]

    def __call__(self, element: HtmlElement) -> float:
        span = self._spans.get(element)
        return self._sums[span.stop] - self._sums[span.start] if span else 0.0
