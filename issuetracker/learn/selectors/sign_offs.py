"""The `exclude_lines` of a body: sign-offs that are bare text among its lines, so that no selector names them."""

import re
from collections.abc import Collection, Iterator, Sequence

from issuetracker.domain.rules import compile_pattern
from issuetracker.extract.lexicon.boilerplate import SIGN_OFF_LINES
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.field import Spec

OPENING_CHARS = 24
MAX_OPENINGS = 8


def without_sign_offs(body: Spec, samples: Sequence[Sample], unwanted: Collection[str] = ()) -> Spec:
    """`unwanted` are lines that a source named on the first sample. One that is still read goes by its first words."""
    pages = [
        [line for text in sample.values("main_content", body) for line in text.split("\n")]
        for sample in samples
    ]
    lines = [line for page in pages for line in page]
    used = [pattern for pattern in SIGN_OFF_LINES if any(map(compile_pattern(pattern).search, lines))]
    used += list(dict.fromkeys(_openings(pages, unwanted, used)))[:MAX_OPENINGS]
    return body | {"exclude_lines": used} if used else body


def _openings(
    pages: Sequence[Sequence[str]], unwanted: Collection[str], used: Sequence[str]
) -> Iterator[str]:
    first, *others = pages
    for line in first:
        if line in unwanted and not any(compile_pattern(pattern).search(line) for pattern in used):
            escaped = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", line[:OPENING_CHARS])
            pattern = f"^{escaped}{'$' * (len(line) <= OPENING_CHARS)}"
            search = compile_pattern(pattern).search
            # Words that no other sample has belong to this one article.
            recurs = not others or any(search(each) for page in others for each in page)
            if recurs and all(each in unwanted for each in first if search(each)):
                yield pattern
