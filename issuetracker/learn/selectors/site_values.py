"""What is the same on all of a site's pages is no article's own: its keywords, its pictures, its name."""

from collections.abc import Sequence
from typing import Any

from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.field import Spec
from issuetracker.learn.selectors.sign_offs import MIN_SAMPLES_TO_RECUR, literal

MAX_FIXED = 30

_DECLARED_TAGS: list[Spec] = [
    {"css": 'meta[property="article:tag"]', "attribute": "content", "multi": True},
    *({"css": f'meta[name="{name}" i]', "attribute": "content"} for name in ("news_keywords", "keywords")),
]


def without_site_values(selectors: dict[str, Any], samples: Sequence[Sample]) -> dict[str, Any]:
    if len(samples) < MIN_SAMPLES_TO_RECUR:
        return selectors
    fitted = {
        "tags": _tags(selectors.get("tags"), samples),
        "images": _images(selectors.get("images"), samples),
    }
    return selectors | {name: spec for name, spec in fitted.items() if spec}


def _on_all(values: Sequence[Sequence[str]]) -> list[str]:
    return [value for value in dict.fromkeys(values[0]) if all(value in each for each in values)][:MAX_FIXED]


def _tags(spec: Spec | None, samples: Sequence[Sample]) -> Spec | None:
    declared = [sample.metadata.tags for sample in samples]
    fixed = _on_all(declared)
    # Articles of one week may share a subject, and then each says the word.
    texts = [f"{each.title} {each.main_content}".casefold() for s in samples if (each := s.article)]
    if all(tag.casefold() in text for tag in fixed for text in texts):
        return spec
    own = sum(map(len, declared)) - len(fixed) * len(samples)
    if spec or not own:
        # Where a page shows no tags, a list that is mostly its own is better than none.
        return spec if own > len(fixed) * len(samples) else {**(spec or {}), "from_metadata": False}
    spec = next((each for each in _DECLARED_TAGS if samples[0].values("tags", each)), None)
    return spec and spec | {"exclude_lines": [f"^#?{literal(tag)}$" for tag in fixed], "from_metadata": False}


def _images(spec: Spec | None, samples: Sequence[Sample]) -> Spec | None:
    shown = [sample.values("images", spec) for sample in samples]
    if spec and (fixed := _on_all(shown)):
        spec = spec | {"exclude_lines": [f"^{literal(address)}$" for address in fixed]}
    if _on_all([sample.metadata.images for sample in samples]):
        return {**(spec or {}), "from_metadata": False}
    return spec
