"""The `exclude_lines` of a body: sign-offs that are bare text among its lines, so that no selector names them."""

from collections.abc import Sequence

from issuetracker.domain.rules import compile_pattern
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.field import Spec

# Each fits a whole short line or its first words, so that a paragraph on the same subject stays.
_SIGN_OFFS = (
    r"^.{0,60}무단.{0,40}금(지|지합니다|합니다)\PL*$",
    r"^\PL*(저작권자 ?[(©ⓒ]|(?i:copyrights?) ?[(©ⓒ]|[©ⓒ]).{0,100}$",
    r"^.{0,20}(기자|특파원)\PL*[\w.-]+@[\w.-]+\PL*$",
    r"^\PL*[\w.-]+@[\w.-]+\PL*$",
    r"^\PL*(기사 ?)?제보(는|하기| 및| ?:).{0,100}$",
)


def without_sign_offs(body: Spec, samples: Sequence[Sample]) -> Spec:
    lines = [
        line
        for sample in samples
        for text in sample.values("main_content", body)
        for line in text.split("\n")
    ]
    used = [pattern for pattern in _SIGN_OFFS if any(map(compile_pattern(pattern).search, lines))]
    return body | {"exclude_lines": used} if used else body
