"""JMESPath expressions, with the library's errors as our own."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jmespath.parser import ParsedResult


@lru_cache(maxsize=4096)
def compile_json_path(expression: str) -> "ParsedResult":
    """Raises ValueError with the reason."""
    import jmespath

    try:
        compiled = jmespath.compile(expression)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError as error:
        hint = '. A key such as "@type", "data-id" or "예산" needs double quotes'
        raise ValueError(str(error).splitlines()[0].removesuffix(", for expression:") + hint) from None
    _search(compiled, {})  # An unknown function shows only when it runs.
    return compiled


def search_json(expression: str, value: Any) -> Any:
    """None where the value has another shape than the expression expects. Raises ValueError."""
    return _search(compile_json_path(expression), value)


def _search(compiled: "ParsedResult", value: Any) -> Any:
    from jmespath.exceptions import JMESPathTypeError

    try:
        return compiled.search(value)
    except (JMESPathTypeError, TypeError, OverflowError):
        return None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
