"""Labels from a page's schema.org data, for the fields that it names."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from issuetracker.domain.record_types import Field, RecordType, ValueType
from issuetracker.extract.document.text import key_of, plain_text, text_of
from issuetracker.extract.embedded.jsonld import as_list, read_jsonld, types_of
from issuetracker.learn.labels.label import Label, Labels, Source
from issuetracker.learn.samples.sample import Sample
from issuetracker.learn.selectors.names import words_of

MAX_PROPERTIES = 2000

# They describe the site, unless the user's type is named after them.
_OF_THE_SITE = frozenset(
    {"website", "webpage", "breadcrumblist", "imageobject", "sitenavigationelement", "searchaction", "person"}
    | {"organization", "newsmediaorganization", "wpheader", "wpfooter", "wpsidebar", "comment"}
)
_SYNONYMS = {"title": ("name", "headline"), "name": ("title", "headline"), "phone": ("telephone",)}
_PARTS = ("offers", "aggregaterating", "address", "nutrition", "geo")  # Their properties are the thing's own.

Item = Mapping[str, Any]


def schema_org_labels(sample: Sample, record_type: RecordType, fields: Sequence[Field]) -> Labels:
    """From one item: that of the type's name, else the one that names most of the fields."""
    wanted, options = key_of(record_type.name), []
    for item in _items(sample):
        kinds = types_of(dict(item))
        is_named = any(wanted in kind for kind in kinds)
        if kinds and (is_named or not kinds <= _OF_THE_SITE) and (labels := _labels(item, fields)):
            options.append(((is_named, len(labels)), labels))
    return max(options, key=lambda option: option[0])[1] if options else {}


def _items(sample: Sample) -> Iterator[Item]:
    objects = read_jsonld(sample.document)
    by_id = {item["@id"]: item for item in objects if isinstance(item.get("@id"), str)}
    for item in objects:
        for each in (item, *(inner for inner in as_list(item.get("mainEntity")) if isinstance(inner, dict))):
            yield {key: [_referred(inner, by_id) for inner in as_list(value)] for key, value in each.items()}
    yield from _microdata(sample)


def _referred(value: Any, by_id: Mapping[str, Item]) -> Any:
    is_reference = isinstance(value, dict) and len(value) == 1 and isinstance(value.get("@id"), str)
    return by_id.get(value["@id"], value) if is_reference else value


def _microdata(sample: Sample) -> list[Item]:
    document = sample.document
    items = {each: {"@type": each.get("itemtype", "").split()} for each in document.select("[itemscope]")}
    tops: dict[Any, dict[str, list[Any]]] = dict(items)
    for element in document.select("[itemprop]")[:MAX_PROPERTIES]:
        if (owner := next((items[up] for up in element.iterancestors() if up in items), None)) is None:
            continue
        written = (
            element.get("content") or element.get("src") or (element.tag == "link" and element.get("href"))
        )
        value: Any = items.get(element) or Label(Source.METADATA, written or text_of(element), element)
        for name in element.get("itemprop", "").split():
            owner.setdefault(name, []).append(value)
            if name != "mainEntity":
                tops.pop(element, None)
    return list(tops.values())


def _name_key(name: str, kinds: Sequence[str] = ()) -> str:
    """`recipeIngredient` of a recipe is `ingredients`, and `datePosted` is `posted_date`."""
    words = [word.removesuffix("s") for word in words_of(name)]
    return "".join(sorted([w for w in words if not any(kind.startswith(w) for kind in kinds)] or words))


def _labels(item: Item, fields: Sequence[Field]) -> dict[str, Label]:
    kinds = sorted(types_of(dict(item)))
    parts = [part for key in item if key.lower() in _PARTS for part in as_list(item[key])[:1]]
    properties: dict[str, Any] = {}
    for each in (item, *(part for part in parts if isinstance(part, Mapping))):
        for key in (key for key in each if not key.startswith("@")):
            properties.setdefault(_name_key(key), each[key])
            properties.setdefault(_name_key(key, kinds), each[key])
    labels = {}
    for field in fields:
        names = (_name_key(field.name), *_SYNONYMS.get(field.name.lower(), ()))
        given = next((properties[name] for name in names if name and name in properties), None)
        if items := [label for value in as_list(given) for label in _values(field, value)]:
            labels[field.name] = Label(Source.METADATA, items) if field.repeated else items[0]
    return labels


def _values(field: Field, value: Any) -> Iterator[Label]:
    if field.fields:
        if isinstance(value, Mapping) and (inner := _labels(value, field.fields)):
            yield Label(Source.METADATA, inner)
    elif isinstance(value, Label):
        is_link = field.value_type is ValueType.URL and value.place is not None and value.place.get("href")
        yield from [Label(value.source, is_link, value.place)] if is_link else [value] if value.value else []
    elif isinstance(value, Mapping):
        keys = ("url", "contentUrl") if field.value_type is ValueType.URL else ("text", "name", "value")
        own = next((as_list(value[key])[:1] for key in keys if value.get(key)), [])
        for each in (*own, *as_list(value.get("itemListElement"))):
            yield from _values(field, each)
    elif (
        isinstance(value, int | float | str)
        and (text := plain_text(value) if isinstance(value, str) else value) != ""
    ):
        yield Label(Source.METADATA, text)
