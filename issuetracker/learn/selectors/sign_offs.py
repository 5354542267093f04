"""What a body leaves out that is bare text among its lines, so that no selector names it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from issuetracker.domain.rules import compile_pattern
from issuetracker.extract.values.headlines import letters
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.field import Spec

OPENING_CHARS = 24
MAX_OPENINGS = 8
MIN_LETTERS_BESIDE_NUMBER = 6
MIN_SAMPLES_TO_RECUR = 3
MAX_RECURRING_SHARE = 0.3  # More, and the samples are a series of like notices.

_OF_SITE = re.compile(r"""^[^\w"“'‘(]|@|www\.|https?:|\d-\d{4}|구독|제보""")


def without_sign_offs(
    body: Spec, samples: Sequence[Sample], unwanted: Mapping[str, bool] | None = None
) -> Spec:
    """`unwanted` are lines that a source named on the first sample, each with whether it stands apart.

    One that is still read goes by its first words.
    """
    tidy = body | {"exclude_boilerplate": True}
    pages = _lines(tidy, samples)
    # The next article may well have a stock line that no sample had, if they are Korean or few.
    is_likely = len(samples) < MIN_SAMPLES_TO_RECUR or any(each.metadata.language == "ko" for each in samples)
    if is_likely or pages != _lines(body, samples):
        body = tidy
    closing = dict.fromkeys(_closing_lines(pages, samples[0]), False)
    used = list(dict.fromkeys(_openings(pages, {**closing, **(unwanted or {})})))
    return body | {"exclude_lines": used[:MAX_OPENINGS]} if used else body


def literal(text: str) -> str:
    """As an expression in RE2."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _lines(body: Spec, samples: Sequence[Sample]) -> list[list[str]]:
    return [
        [line for text in sample.values("main_content", body) for line in text.split("\n")]
        for sample in samples
    ]


def _closing_lines(pages: Sequence[Sequence[str]], sample: Sample) -> list[str]:
    """Those that end every sample and speak for the site: by a mark, an address or its name."""
    first, *others = pages
    closing = list(takewhile(lambda line: all(line in page for page in others), reversed(first)))
    is_small = sum(map(len, closing)) <= MAX_RECURRING_SHARE * sum(map(len, first))
    if len(pages) < MIN_SAMPLES_TO_RECUR or not is_small:
        return []
    return [
        line
        for line in closing
        if _OF_SITE.search(line) or any(name in letters(line) for name in sample.site_names)
    ]


def _openings(pages: Sequence[Sequence[str]], unwanted: Mapping[str, bool]) -> Iterator[str]:
    first, *others = pages
    for line in first:
        if line in unwanted:
            pattern = f"^{literal(line[:OPENING_CHARS])}{'$' * (len(line) <= OPENING_CHARS)}"
            if sum(map(str.isalpha, line[:OPENING_CHARS])) >= MIN_LETTERS_BESIDE_NUMBER:
                pattern = re.sub("[0-9]+", r"\\d+", pattern)  # A count or a time differs on the next page.
            search = compile_pattern(pattern).search
            # Words that no other sample has belong to this one article. With no other, the line must tell.
            recurs = any(search(each) for page in others for each in page) if others else unwanted[line]
            if recurs and all(each in unwanted for each in first if search(each)):
                yield pattern
