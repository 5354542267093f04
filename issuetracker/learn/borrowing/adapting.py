"""A rule without what belongs to its first site alone, and with the same things of the new one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from issuetracker.domain.record_types import PAGE
from issuetracker.domain.rules import Selectors, compile_pattern
from issuetracker.learn.borrowing.kinship import source_of
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.sign_offs import literal, without_sign_offs
from issuetracker.learn.selectors.site_values import without_site_values
from issuetracker.learn.selectors.trimming import trimmed_title

_ADDRESS = re.compile(r"(?:https?:)?//([^/?#{]+)")


def adapted(
    selectors: Selectors, target_type: str, first_host: str, samples: Sequence[Sample]
) -> dict[str, Any]:
    rule = _moved_fields(selectors, first_host, samples)
    return _with_own_trimmings(rule, samples) if target_type == PAGE else rule


def _moved_fields(specs: Mapping[str, Any], first_host: str, samples: Sequence[Sample]) -> dict[str, Any]:
    moved = {
        name: _moved_fields(spec, first_host, samples)
        if name == "fields"
        else _moved(spec, first_host, samples)
        for name, spec in specs.items()
        if spec
    }
    return {name: spec for name, spec in moved.items() if spec}


def _moved(given: Any, first_host: str, samples: Sequence[Sample]) -> Any:
    """None if the field builds addresses on a host that these pages never name."""
    if not isinstance(given, Mapping):
        return _renamed(given, first_host, samples[0].url)
    spec = {key: _renamed(value, first_host, samples[0].url) for key, value in given.items()}
    if address := _ADDRESS.match(template := str(spec.get("template", ""))):
        here = urlsplit(samples[0].url)
        if address[1].partition(":")[0] == here.hostname:
            spec["template"] = f"{here.scheme}://{here.netloc}{template[address.end() :]}"
        elif not any(address[1] in source_of(sample.document) for sample in samples):
            return None
    if lines := spec.pop("exclude_lines", None):
        # A line that the new site has too is the system's.
        texts = [line.text for sample in samples for line in sample.layout.lines]
        patterns = [lines] if isinstance(lines, str) else lines
        if kept := [each for each in patterns if any(map(compile_pattern(each).search, texts))]:
            spec["exclude_lines"] = kept
    if isinstance(inner := given.get("fields"), Mapping):
        spec["fields"] = _moved_fields(inner, first_host, samples)
    return spec


def _renamed(value: Any, first_host: str, url: str) -> Any:
    """The first site's host, in a selector, a template or an expression, becomes the new one's."""
    if isinstance(value, list):
        return [_renamed(item, first_host, url) for item in value]
    if not isinstance(value, str):
        return value
    first, host = first_host.removeprefix("www."), urlsplit(url).hostname or ""
    for spell in (str, literal):
        whole_name = rf"(?<![\w.-])(?:{re.escape(spell('www.'))})?{re.escape(spell(first))}(?![\w-])"
        value = re.sub(whole_name, spell(host).replace("\\", r"\\"), value)
    return value


def _with_own_trimmings(rule: dict[str, Any], samples: Sequence[Sample]) -> dict[str, Any]:
    """The site's name in a title, its sign-offs, and its fixed keywords and pictures."""
    for name in rule.keys() & {"title", "main_content", "tags", "images"}:
        rule[name] = {"css": rule[name]} if isinstance(rule[name], str) else rule[name]
    for name in rule.keys() & {"tags", "images"}:
        rule[name].pop("from_metadata", None)
    if "css" in (title := rule.get("title", {})):
        plain = {key: value for key, value in title.items() if key != "regex"}
        cut, whole = ([sample.values("title", spec) for sample in samples] for spec in (title, plain))
        rule["title"] = title if all(cut) and cut != whole else trimmed_title(plain, samples)
    if body := rule.get("main_content"):
        own = without_sign_offs(body, samples)
        lines = list(dict.fromkeys([*body.get("exclude_lines", ()), *own.get("exclude_lines", ())]))
        rule["main_content"] = own | ({"exclude_lines": lines} if lines else {})
    return without_site_values({name: spec for name, spec in rule.items() if spec}, samples)
