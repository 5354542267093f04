"""Where an element leads when a script, and not its `href`, takes the reader there. No script is run."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from issuetracker.extract.document.tree import Document

MAX_HANDLER_CHARS = 2000
MAX_FUNCTION_CHARS = 600

_ADDRESS_ATTRIBUTES = ("data-href", "data-url", "data-link")
SCRIPT_ATTRIBUTES = ("onclick", *_ADDRESS_ATTRIBUTES)
SCRIPTED = ", ".join(f"[{name}]" for name in SCRIPT_ATTRIBUTES)  # As CSS.

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_TERM = re.compile(rf"encodeURI(?:Component)?\(\s*(?P<encoded>[\w$]+)\s*\)|{_STRING}|[\w$]++")
_OPERAND = rf"(?:encodeURI(?:Component)?\(\s*[\w$]+\s*\)|{_STRING}|[\w$]++)"
_SUM = rf"{_OPERAND}(?:\s*\+\s*{_OPERAND})*+"
_NAVIGATION = re.compile(
    rf"\b(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|open)\s*\()\s*({_SUM})\s*(?:[;,)}}\n]|$)"
)
_CALL = re.compile(rf"(?<![\w$])([\w$]++)\s*\(\s*({_SUM}(?:\s*,\s*{_SUM})*+)\s*\)")
_FUNCTION = re.compile(r"function\s+([\w$]+)\s*\(([\w$,\s]{0,200})\)\s*\{")
_BRANCH = re.compile(r"\b(?:if|switch|for|while|function)\b|\}")
_ADDRESS = re.compile(r"(?:https?://|\.{0,2}/|\?\w+=|[\w/-]+\.(?:do|[aj]spx?|php|html?)(?:\?|$))\S*")


def script_link(document: Document, attributes: Mapping[str, str | None]) -> str | None:
    """As the page writes it. None if the element has a real `href`, or leads nowhere that can be told."""
    href = (attributes.get("href") or "").strip()
    is_script = href[:11].lower() == "javascript:"
    if href and not is_script and (not href.startswith("#") or href.startswith(("#!/", "#/"))):
        return None
    for script in (attributes.get("onclick"), href if is_script else None):
        if script and (address := address_in(document, script)):
            return address
    given = ((attributes.get(name) or "").strip() for name in _ADDRESS_ATTRIBUTES)
    return next(filter(_ADDRESS.fullmatch, given), None)


def address_in(document: Document, script: str) -> str | None:
    """What a handler opens: by itself, through a function of the page's, or by passing an address to one."""
    script = script[:MAX_HANDLER_CHARS]
    if navigation := _NAVIGATION.search(script):
        return _value(navigation[1], {})
    for call in _CALL.finditer(script):
        arguments = [_value(argument, {}) for argument in re.findall(_SUM, call[2])]
        if function := document.once_for(document.nodes("html")[0], _navigating_functions).get(call[1]):
            parameters, expression = function
            return _value(expression, dict(zip(parameters, arguments, strict=False)))
        if address := next((text for text in arguments if text and _ADDRESS.fullmatch(text)), None):
            return address
    return None


def _navigating_functions(root: LexborNode) -> dict[str, tuple[list[str], str]]:
    """The parameters and the destination of each function that goes somewhere whatever it is given."""
    functions = {}
    for source in (script.text() for script in root.css("script")):
        for head in _FUNCTION.finditer(source):
            navigation = _NAVIGATION.search(source, head.end(), head.end() + MAX_FUNCTION_CHARS)
            if navigation and not _BRANCH.search(source, head.end(), navigation.start()):
                functions[head[1]] = head[2].replace(",", " ").split(), navigation[1]
    return functions


def _value(expression: str, variables: Mapping[str, str | None]) -> str | None:
    """Of strings, numbers and known variables that are joined by `+`."""
    pieces = []
    for term in _TERM.finditer(expression):
        text = term["encoded"] or term[0]
        if text[0] in "'\"":
            pieces.append(re.sub(r"\\(\W)", r"\1", text[1:-1]))
        elif (piece := text if text.isdecimal() else variables.get(text)) is None:
            return None
        else:
            pieces.append(quote(piece, safe="") if "Component" in term[0] else piece)
    return "".join(pieces).strip() or None
