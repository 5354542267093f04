"""A question for a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str
    # JSON Schema of the reply. Every object lists its properties, requires them all and allows no others,
    # since that is the form which all three providers accept.
    schema: Mapping[str, Any]
    max_output_tokens: int = 2048
