"""The types that need no schema: articles, lists of links and products."""

from issuetracker.domain.record_types import LIST, PAGE, PRODUCT, Field, RecordType, RecordTypes, ValueType

_LINE, _NAME = ValueType.LINE, ValueType.NAME

_ARTICLE = (
    Field("title", _LINE, "the article's headline", required=True, varies=True),
    Field(
        "main_content",
        ValueType.BODY,
        "the tightest element that holds the article's text, or each part of it if it is in several",
        required=True,
        varies=True,
    ),
    Field("summary", _LINE, "the standfirst under the headline", varies=True),
    Field("author", _LINE, "each author's name"),
    Field("published_at", ValueType.DATE_TIME, "the date of publication"),
    Field("category", _LINE, "the name of the article's section"),
    Field("tags", ValueType.TAG, "one of the article's tags", repeated=True),
    Field("images", ValueType.IMAGE, repeated=True),
)
PAGE_TYPE = RecordType(
    PAGE,
    _ARTICLE,
    output=(
        *_ARTICLE,
        Field("language", _LINE),
        Field("metadata", ValueType.OBJECT, required=True),
        Field("from_metadata", _LINE, repeated=True),
    ),
    description="An article",
)

_LINK = (Field("url", ValueType.URL, required=True), Field("title", _LINE), Field("snippet", _LINE))
LIST_TYPE = RecordType(
    LIST,
    (
        Field("item_container", ValueType.OBJECT, required=True, repeated=True),
        Field(
            "item_link",
            ValueType.LINK,
            "links to the detail pages of the articles, products or notices listed, one from each list;"
            " never a menu's link, nor one that sorts, filters or pages the list",
            required=True,
            per_item=True,
        ),
        Field("item_title", _LINE, per_item=True),
        Field("item_snippet", _LINE, per_item=True),
    ),
    output=(Field("links", ValueType.OBJECT, repeated=True, fields=_LINK),),
    description="Links to other pages",
)

_VARIANT = (
    Field("name", _NAME),
    Field("sku", _NAME),
    Field("price", ValueType.MONEY),
    Field("availability", ValueType.AVAILABILITY),
)
_PRODUCT = (
    Field("name", _NAME, "the product's name", required=True, varies=True),
    Field("image_url", ValueType.IMAGE, "its main picture", required=True),
    Field(
        "price",
        ValueType.MONEY,
        "its selling price, not a crossed-out one or another product's",
        required=True,
    ),
    Field("currency", ValueType.CURRENCY),
    Field("sku", _NAME, "its product code", varies=True),
    Field("brand", _NAME, "its brand"),
    Field("availability", ValueType.AVAILABILITY, "whether it is in stock"),
    Field("list_price", ValueType.MONEY),
    Field("variants", ValueType.OBJECT, repeated=True, fields=_VARIANT),
)
PRODUCT_TYPE = RecordType(PRODUCT, _PRODUCT, _PRODUCT, any_required=True, description="A shop's product")

BUILT_IN_FIELDS = {
    field.name: field for each in (PAGE_TYPE, LIST_TYPE, PRODUCT_TYPE) for field in each.fields
}
BUILT_IN_TYPES: RecordTypes = {PAGE: PAGE_TYPE, LIST: LIST_TYPE, PRODUCT: PRODUCT_TYPE}

# It holds no value of the record's, but is read as a field is.
NEXT_PAGE = Field("next_page", ValueType.LINK)
