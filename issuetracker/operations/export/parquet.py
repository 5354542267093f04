"""Records as Parquet. A value that its column cannot hold is null there, and is kept as JSON in `_unfit`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Context, Decimal, Inexact, InvalidOperation
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from issuetracker.domain.record_types import Field, ValueType
from issuetracker.operations.export.columns import UNFIT, Columns, survey
from issuetracker.operations.export.selection import Selection
from issuetracker.store.database import Database

MAX_BATCH_ROWS = 200
MAX_BATCH_BYTES = 2 * 1024 * 1024
MAX_ROW_GROUP_BYTES = 24 * 1024 * 1024

# What BigQuery calls NUMERIC, and Spark, DuckDB and Snowflake all read.
_DIGITS, _DECIMALS = 38, 9
_EXACT = Context(prec=_DIGITS, traps=[Inexact, InvalidOperation])
_SMALLEST = Decimal(10) ** -_DECIMALS
_MISFITS = (TypeError, ValueError, ArithmeticError)

# Takes a JSON value that is not null, and a list to which it adds whatever part of it does not fit.
Convert = Callable[[Any, list[object]], Any]


def _only(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError
    return value


def _integer(value: Any) -> int:
    if (whole := int(_only(value, int, float))) != value or not -(2**63) <= whole < 2**63:
        raise ValueError
    return whole


def _number(value: Any) -> float:
    if (number := float(_only(value, int, float))) != value:
        raise ValueError
    return number


def _money(value: Any) -> Decimal:
    if not (amount := Decimal(str(_only(value, str, int, float)))).is_finite():
        raise ValueError
    return amount.quantize(_SMALLEST, context=_EXACT)


def _moment(value: Any) -> datetime:
    if (moment := datetime.fromisoformat(value)).tzinfo is None:
        raise ValueError
    return moment.astimezone(UTC)


def _text_pairs(value: Any) -> list[tuple[str, str]]:
    return [(name, _only(text, str)) for name, text in _only(value, dict).items()]


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


_Scalar = tuple[pa.DataType, Callable[[Any], Any]]
_TEXT: _Scalar = (pa.string(), lambda value: _only(value, str))
_TEXT_MAP: _Scalar = (pa.map_(pa.string(), pa.string()), _text_pairs)
_SCALARS: dict[ValueType, _Scalar] = {
    ValueType.INTEGER: (pa.int64(), _integer),
    ValueType.NUMBER: (pa.float64(), _number),
    ValueType.BOOLEAN: (pa.bool_(), lambda value: _only(value, bool)),
    ValueType.DATE: (pa.date32(), date.fromisoformat),
    ValueType.DATE_TIME: (pa.timestamp("us", "UTC"), _moment),
    ValueType.MONEY: (pa.decimal128(_DIGITS, _DECIMALS), _money),
    ValueType.OBJECT: (pa.string(), _json),  # One of no fixed shape, such as `context`.
}


def _fitted(convert: Convert, value: Any, misfits: list[object]) -> Any:
    try:
        return None if value is None else convert(value, misfits)
    except _MISFITS:
        misfits.append(value)
        return None


def _struct(fields: tuple[Field, ...]) -> tuple[pa.DataType, Convert]:
    members = {each.name: _typed(each) for each in fields}

    def convert(value: Any, misfits: list[object]) -> dict[str, Any]:
        misfits += (
            name for name, inner in _only(value, dict).items() if name not in members and inner is not None
        )
        return {name: _fitted(inner, value.get(name), misfits) for name, (_, inner) in members.items()}

    return pa.struct([(name, kind) for name, (kind, _) in members.items()]), convert


def _scalar(scalar: _Scalar) -> tuple[pa.DataType, Convert]:
    kind, convert = scalar
    return kind, lambda value, _: convert(value)


def _typed(field: Field) -> tuple[pa.DataType, Convert]:
    if field.value_type is ValueType.OBJECT and field.fields:
        kind, convert = _struct(field.fields)
    else:
        kind, convert = _scalar(_SCALARS.get(field.value_type, _TEXT))
    if not field.repeated:
        return kind, convert
    return pa.list_(kind), lambda value, misfits: [_fitted(convert, v, misfits) for v in _only(value, list)]


@dataclass(frozen=True, slots=True)
class _Column:
    name: str
    kind: pa.DataType
    convert: Convert


class _Table:
    def __init__(self, found: Columns) -> None:
        self._own = {
            name: _Column(name, *(_scalar(_TEXT_MAP) if name == "metadata" else _typed(field)))
            for name, field in found.own.items()
        }
        self._by_type: dict[str, dict[str, _Column]] = defaultdict(dict)
        kinds = {column.name: column.kind for column in self._own.values()}
        for type_name, name, column in self._user_columns(found):
            # A user's field may itself be called `TYPE.NAME`. It then has no column, and lands in `_unfit`.
            if kinds.setdefault(column.name, column.kind) == column.kind:
                self._by_type[type_name][name] = column
        self.schema = pa.schema([*kinds.items(), (UNFIT, pa.string())])

    @staticmethod
    def _user_columns(found: Columns) -> Iterator[tuple[str, str, _Column]]:
        """Types share a column for a name, unless they disagree on what it holds."""
        typed = {
            (type_name, name): _typed(field)
            for type_name, fields in found.user_fields.items()
            for name, field in fields.items()
        }
        kinds = defaultdict(set)
        for (_, name), (kind, _) in typed.items():
            kinds[name].add(kind)
        for (type_name, name), (kind, convert) in typed.items():
            label = found.column_name(name) if len(kinds[name]) == 1 else f"{type_name}.{name}"
            yield type_name, name, _Column(label, kind, convert)

    def row(self, record: dict[str, Any]) -> dict[str, Any]:
        row: dict[str, Any] = {}
        added = record.pop("fields", None) or {}
        unfit = self._fill(row, record, self._own)
        if unfit_added := self._fill(row, added, self._by_type[record["target_type"]]):
            unfit["fields"] = unfit_added
        row[UNFIT] = _json(unfit) if unfit else None
        return row

    @staticmethod
    def _fill(
        row: dict[str, Any], values: Mapping[str, Any], columns: Mapping[str, _Column]
    ) -> dict[str, Any]:
        """Returns the values that did not fit whole."""
        unfit = {}
        for name, value in values.items():
            misfits: list[object] = []
            if column := columns.get(name):
                row[column.name] = _fitted(column.convert, value, misfits)
            if misfits or (column is None and value not in (None, [])):
                unfit[name] = value
        return unfit


async def write_parquet(
    db: Database, selection: Selection, stream: BinaryIO, advance: Callable[[], None]
) -> int:
    """Returns how many records have something in `_unfit`."""
    table, unfit = _Table(await survey(db, selection)), 0
    group: list[pa.RecordBatch] = []
    rows: list[dict[str, Any]] = []
    batch_bytes = group_bytes = 0
    with pq.ParquetWriter(stream, table.schema, compression="zstd") as writer:
        async for record, _ in selection.each(db):
            batch_bytes += len(orjson.dumps(record))
            rows.append(table.row(record))
            unfit += rows[-1][UNFIT] is not None
            advance()
            if len(rows) >= MAX_BATCH_ROWS or batch_bytes >= MAX_BATCH_BYTES:
                group.append(pa.RecordBatch.from_pylist(rows, table.schema))
                rows, batch_bytes, group_bytes = [], 0, group_bytes + group[-1].nbytes
            if group_bytes >= MAX_ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, group_bytes = [], 0
        if rows or group:
            writer.write_table(
                pa.Table.from_batches([*group, pa.RecordBatch.from_pylist(rows, table.schema)])
            )
    return unfit
