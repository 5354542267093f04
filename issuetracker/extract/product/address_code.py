"""The number by which a page's address names its product."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from issuetracker.extract.product.identity import Identity

_PARAMETER = re.compile(
    r"(?:product|prod|prd|goods|item|article)_?(?:id|no|code|cd)|pid|sku(?:_?id)?|branduid|it_id",
    re.IGNORECASE,
)
# Five digits or more, perhaps after a few capitals; or a catalogue code of capitals and digits.
_IN_PATH = re.compile(
    r"(?<=/)(?=[A-Z]*\d)[A-Z0-9]{8,16}(?=[/.]|$)|(?<![\dA-Z])[A-Z]{0,3}\d{5,16}(?=[/._,-]|$)"
)


def address_code(identity: Identity) -> str | None:
    """Only one that the page itself repeats, as a route's number alone could be anything."""
    for url in identity.addresses:
        address = urlsplit(url)
        named = [value for key, value in parse_qsl(address.query) if _PARAMETER.fullmatch(key)]
        for code in (*named, *reversed(_IN_PATH.findall(unquote(address.path)))):
            if re.fullmatch(r"[\w-]{4,40}", code) and code.encode() in identity.document.markup:
                return code
    return None
