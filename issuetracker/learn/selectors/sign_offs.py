"""The `exclude_lines` of a body: sign-offs that are bare text among its lines, so that no selector names them."""

from collections.abc import Sequence

from issuetracker.domain.rules import compile_pattern
from issuetracker.extract.lexicon.boilerplate import SIGN_OFF_LINES
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.field import Spec


def without_sign_offs(body: Spec, samples: Sequence[Sample]) -> Spec:
    lines = [
        line
        for sample in samples
        for text in sample.values("main_content", body)
        for line in text.split("\n")
    ]
    used = [pattern for pattern in SIGN_OFF_LINES if any(map(compile_pattern(pattern).search, lines))]
    return body | {"exclude_lines": used} if used else body
