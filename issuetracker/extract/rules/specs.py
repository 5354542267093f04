"""The fields of a rule, checked before they are run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from issuetracker.domain.failures import Code, CrawlError
from issuetracker.extract.document.css import compile_css
from issuetracker.extract.rules.options import expressions


@dataclass(frozen=True, slots=True)
class FieldSpec:
    name: str
    css: str
    attribute: str | None = None
    multi: bool = False
    exclude: tuple[str, ...] = ()
    exclude_lines: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f'{self.name} (selector "{self.css}")'


def is_blank(spec: object) -> bool:
    """Whether a rule leaves this field out."""
    css = spec.get("css") if isinstance(spec, Mapping) else spec
    return css is None or (isinstance(css, str) and not css.strip())


def parse_spec(name: str, spec: object) -> FieldSpec:
    """Raises EMPTY_SELECTOR if it is missing or blank, and PARSE_FAILURE if it is malformed."""
    if checked := optional_spec(name, spec):
        return checked
    raise CrawlError(Code.EMPTY_SELECTOR, f'{name}: the selector is missing or blank; give it a "css"')


def optional_spec(name: str, spec: object) -> FieldSpec | None:
    if is_blank(spec):
        return None
    if isinstance(spec, str):
        spec = {"css": spec}
    if not isinstance(spec, Mapping) or not isinstance(css := spec["css"], str):
        raise _malformed(name, 'must be an object such as {"css": "h1"}')
    attribute, multi, exclude = spec.get("attribute"), spec.get("multi"), spec.get("exclude") or ()
    if isinstance(exclude, str):
        exclude = (exclude,)
    if attribute is not None and not isinstance(attribute, str):
        raise _malformed(name, '"attribute" must be the name of an attribute')
    if multi is not None and not isinstance(multi, bool):
        raise _malformed(name, '"multi" must be true or false')
    if exclude and not (isinstance(exclude, list | tuple) and all(isinstance(item, str) for item in exclude)):
        raise _malformed(name, '"exclude" must be a list of selectors')
    checked = _checked_spec(name, css, attribute, bool(multi), tuple(exclude))
    if "exclude_lines" in spec:
        return replace(checked, exclude_lines=expressions(name, spec, "exclude_lines"))
    return checked


@lru_cache(maxsize=16384)
def _checked_spec(
    name: str, css: str, attribute: str | None, multi: bool, exclude: tuple[str, ...]
) -> FieldSpec:
    exclude = tuple(item for item in exclude if item.strip())
    for selector in (css, *exclude):
        try:
            compile_css(selector)
        except ValueError as error:
            raise _malformed(name, f'the selector "{selector[:200]}" is not valid CSS: {error}') from None
    return FieldSpec(name, css, (attribute or "").strip().lower() or None, multi, exclude)


def _malformed(name: str, why: str) -> CrawlError:
    return CrawlError(Code.PARSE_FAILURE, f"{name}: {why}")
