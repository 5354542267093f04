"""Reading a file or a request of examples."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from issuetracker.domain.examples import MAX_EXAMPLES_A_HOST, Example, read_example
from issuetracker.domain.record_types import RecordType
from issuetracker.operations.errors import OperationError
from issuetracker.operations.files import log, numbered_values

if TYPE_CHECKING:
    from issuetracker.operations.command_types import CommandTypes

MAX_EXAMPLES_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Examples:
    target_type: str
    by_id: Mapping[str, Example]  # In the order given.


def read_examples(documents: Iterable[tuple[str, Any]], record_type: RecordType) -> Examples:
    """Each document comes with its place, for the error. Several about one page add up."""
    found: dict[str, Example] = {}
    for place, document in documents:
        try:
            example = read_example(document, record_type)
        except ValueError as error:
            raise OperationError(f"{place}: {error}") from None
        earlier = found[example.id].fields if example.id in found else {}
        for name, value in example.fields.items():
            if earlier.get(name, value) != value:
                raise OperationError(
                    f'{place}: an earlier example gives this page another "{name}"; '
                    "a page has one example, and its rows go in one array"
                )
        if example.fields:
            found[example.id] = Example(example.url, {**earlier, **example.fields})
    return Examples(record_type.name, _within_limit(found))


def _within_limit(examples: Mapping[str, Example]) -> dict[str, Example]:
    counts: Counter[str] = Counter()
    kept = {}
    for key, example in examples.items():
        counts[example.host] += 1
        if counts[example.host] <= MAX_EXAMPLES_A_HOST:
            kept[key] = example
    for host, count in counts.items():
        if count > MAX_EXAMPLES_A_HOST:
            log.warning(
                f"only a host's first {MAX_EXAMPLES_A_HOST} examples are used", host=host, given=count
            )
    return kept


async def read_examples_file(path: Path, types: "CommandTypes", asked: str | None) -> Examples:
    """They are of the schema's type, or else of the one asked for."""
    name = next(iter(types.from_file), asked)
    if name is None:
        raise OperationError("say which type the examples are of, with --schema or --type")
    return examples_in(path, (await types.including([name]))[name])


def examples_in(path: Path, record_type: RecordType) -> Examples:
    values = numbered_values(path, MAX_EXAMPLES_BYTES)
    examples = read_examples(((f"{path}, line {number}", value) for number, value in values), record_type)
    if not examples.by_id:
        raise OperationError(f'{path} gives no value; write lines of {{"url": ..., "fields": {{...}}}}')
    return examples
