"""The forms in which a caller may give rules, types, pages and examples."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from issuetracker.domain.pages import RawPage
from issuetracker.domain.record_types import RecordType, RecordTypes, type_name
from issuetracker.extract.api import given_page, is_address
from issuetracker.operations.errors import OperationError
from issuetracker.operations.example_files import Examples, examples_in, read_examples
from issuetracker.operations.type_files import read_schema_file, read_type


class Model(Protocol):
    """A Pydantic model class."""

    def model_json_schema(self) -> dict[str, Any]: ...


class Response(Protocol):
    """Of Scrapy, requests or httpx."""

    @property
    def url(self) -> Any: ...


File = str | PathLike[str]
Html = str | bytes
Schema = Mapping[str, Any] | Model | File
Pages = Mapping[str, Html] | Iterable[tuple[Html, Html] | Mapping[str, Any] | Response]
GivenExamples = File | Mapping[str, Any] | Iterable[Mapping[str, Any]]


@contextmanager
def as_value_error() -> Iterator[None]:
    try:
        yield
    except OperationError as error:
        raise ValueError(str(error)) from None


def each_of(given: Any) -> list[Any]:
    """One thing, or several."""
    is_one = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    return [] if given is None else [given] if is_one else list(given)


def as_json(value: object) -> Any:
    """A copy, as a file would hold it. A date or a decimal becomes its text."""

    def plain(inner: Any) -> object:
        if hasattr(inner, "model_dump"):
            return inner.model_dump(mode="json", by_alias=True, exclude_unset=True)
        return dict(inner) if isinstance(inner, Mapping) else str(inner)

    return json.loads(json.dumps(value, default=plain))


def record_type_of(schema: Any) -> RecordType:
    if isinstance(schema, str | PathLike):
        draft = read_schema_file(Path(schema))
    else:
        draft = read_type(schema.model_json_schema() if hasattr(schema, "model_json_schema") else schema)
    for warning in draft.warnings:
        warnings.warn(warning, stacklevel=3)
    return draft.record_type


def type_named(types: RecordTypes, name: object, argument: str) -> RecordType:
    if (name := type_name(name)) not in types:
        raise ValueError(
            f"{name!r} is not one of the types {', '.join(types)}; give its schema as `{argument}`"
        )
    return types[name]


def body_formats_of(given: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(",".join(each_of(given)).lower().replace(",", " ").split()))
    if not {*names} <= {"markdown", "html"}:
        raise ValueError(f'`body_formats` may name "markdown" and "html", not {given!r}')
    return names


def pages_of(pages: Pages) -> Iterator[RawPage]:
    is_by_url = isinstance(pages, Mapping) and "url" not in pages
    for page in pages.items() if is_by_url and isinstance(pages, Mapping) else each_of(pages):
        if isinstance(page, tuple | list) and len(page) == 2:
            yield given_page(page[1], page[0]) if is_address(page[0]) else given_page(*page)
        elif isinstance(page, Mapping) and {"url", "html"} <= page.keys():
            yield given_page(page["html"], page["url"])
        elif hasattr(page, "url"):
            yield _response_page(page)
        else:
            raise ValueError(
                f"a page is a (url, html) pair or a response, not {repr(page)[:60]}; nothing is fetched"
            )


def _response_page(response: Any) -> RawPage:
    body = response.body if hasattr(response, "body") else getattr(response, "content", None)
    page = with_content_type(
        given_page(body, str(response.url)), getattr(response, "headers", {}).get("Content-Type")
    )
    return replace(page, status=getattr(response, "status", None) or getattr(response, "status_code", 200))


def with_content_type(page: RawPage, content_type: str | bytes | None) -> RawPage:
    label = content_type.decode("latin-1") if isinstance(content_type, bytes) else content_type
    return replace(page, headers={"content-type": label}) if label else page


def examples_of(examples: GivenExamples, record_type: RecordType) -> Examples:
    if isinstance(examples, str | PathLike):
        return examples_in(Path(examples), record_type)
    if isinstance(examples, Mapping) and "url" not in examples:
        if not all(map(is_address, examples)):
            raise ValueError("say which page each example is about: {url: {field: value}}")
        examples = [{"url": url, "fields": fields} for url, fields in examples.items()]
    documents = enumerate(as_json(each_of(examples)), 1)
    return read_examples(((f"example {number}", document) for number, document in documents), record_type)
