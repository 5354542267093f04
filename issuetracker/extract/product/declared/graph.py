"""Reading schema.org properties, however a shop has spelled or nested them."""

from collections.abc import Iterator, Sequence
from typing import Any

from issuetracker.extract.embedded.jsonld import as_list
from issuetracker.extract.lexicon.captions import without_label
from issuetracker.extract.product.identity import clean_value

MAX_VALUES = 200

Node = dict[str, Any]


class Graph:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._by_id = {
            node["@id"]: node for node in nodes if isinstance(node.get("@id"), str) and len(node) > 1
        }

    def values(self, node: Node, name: str) -> list[Any]:
        """A property's values, whatever its case or prefix, with references followed."""
        values = [
            value for key in node if key.rpartition(":")[2].lower() == name for value in as_list(node[key])
        ]
        return [self._resolved(inner) for value in values[:MAX_VALUES] for inner in as_list(value)][
            :MAX_VALUES
        ]

    def nodes(self, node: Node, name: str) -> list[Node]:
        return [value for value in self.values(node, name) if isinstance(value, dict)]

    def scalars(
        self, node: Node, name: str, inner: Sequence[str] = ("name", "@value", "@id")
    ) -> Iterator[Any]:
        """The values, with an object standing for its `inner` properties."""
        for value in self.values(node, name):
            if isinstance(value, dict):
                yield from (part for key in inner for part in self.values(value, key))
            else:
                yield value

    def text(self, node: Node, name: str) -> str | None:
        return next(filter(None, map(clean_value, self.scalars(node, name, ("name", "@value")))), None)

    def code(self, node: Node, name: str) -> str | None:
        return without_label("sku", self.text(node, name))

    def _resolved(self, value: Any) -> Any:
        is_reference = isinstance(value, dict) and value.keys() <= {"@id", "@type"}
        return self._by_id.get(str(value.get("@id")), value) if is_reference else value
