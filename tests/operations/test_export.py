import csv
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

from issuetracker.domain.json_schema import read_schema
from issuetracker.domain.pages import RawPage
from issuetracker.domain.settlements import KeptPage
from issuetracker.operations.export import Format, export
from issuetracker.operations.export.columns import RELEASED_KEYS
from issuetracker.operations.export.files import replacing
from issuetracker.operations.export.parquet import write_parquet
from issuetracker.operations.export.selection import Selection
from issuetracker.operations.export.warc import write_warc
from issuetracker.operations.inputs import read_inputs
from issuetracker.store.pages import raw_pages
from issuetracker.store.records.records import RecordFilter
from tests.support.user_types import BOOLEAN, DATE, INTEGER, NUMBER, TEXT, array, object_of

FILES = array(object_of(name=TEXT, size=INTEGER))
TENDER = {
    "title": "tender",
    **object_of(budget=INTEGER, rate=NUMBER, open=BOOLEAN, closes=DATE, files=FILES, url=TEXT),
}
SHIRT = {
    "target_type": "product",
    "price": "19.99",
    "list_price": "25000",
    "variants": [{"name": "M", "sku": "A-1", "price": "19.99", "availability": "InStock"}],
    "gone_at": "2026-03-05T09:00:00+09:00",
    "changes": {"price": "21"},
}


async def store(db, *records, page_id=None):
    for number, record in enumerate(records):
        await db.execute(
            """INSERT INTO records (id, url, host, target_type, via, fetched_at, digest, page_id, data)
               VALUES ($1, '', 'a.example', $2, 'rule', now(), '', $3, $4)""",
            *(str(number), record["target_type"], page_id, {"id": str(number), **record}),
        )


def tender(**fields):
    return {"target_type": "tender", "fields": fields}


async def table(db, *schemas, target_type=None):
    types = {schema["title"]: read_schema(schema)[0] for schema in schemas}
    stream = io.BytesIO()
    await write_parquet(
        db, Selection(RecordFilter(target_type=target_type), file_types=types), stream, lambda: None
    )
    return pq.read_table(io.BytesIO(stream.getvalue()))


@pytest.mark.parametrize("schemas", [[TENDER], []], ids=["declared", "inferred"])
async def test_parquet_is_typed(db, schemas):
    fields = {"budget": 2**62 + 1, "rate": 1.5, "open": True, "files": [{"name": "공고.hwp", "size": 3}]}
    links = [{"url": "u", "title": None, "snippet": None, "fields": {"views": 3}}]
    page = {
        "target_type": "page",
        "tags": ["a"],
        "metadata": {"og:type": "x"},
        "main_content_markdown": "# A",
    }
    await store(
        db,
        tender(**fields, closes="2026-03-05", url="own"),
        SHIRT,
        {"target_type": "list", "links": links},
        page,
    )
    found = await table(db, *schemas)
    bid, shirt, listing, story = found.to_pylist()
    assert {name: bid[name] for name in fields} == fields
    assert (bid["closes"], bid["fields.url"], found["budget"].type) == (date(2026, 3, 5), "own", pa.int64())
    assert (shirt["price"], shirt["list_price"]) == (Decimal("19.99"), Decimal(25000))
    assert shirt["variants"] == [SHIRT["variants"][0] | {"price": Decimal("19.99")}]
    assert (shirt["gone_at"], json.loads(shirt["changes"])) == (
        datetime(2026, 3, 5, tzinfo=UTC),
        {"price": "21"},
    )
    assert listing["links"] == links
    assert (story["tags"], dict(story["metadata"]), story["main_content_markdown"]) == (
        ["a"],
        {"og:type": "x"},
        "# A",
    )
    assert found["_unfit"].null_count == 4


async def test_what_does_not_fit_its_column_is_kept_beside_it(db):
    odd = {
        "budget": 2**64 - 1,
        "rate": 2**53 + 1,
        "open": "yes",
        "closes": "soon",
        "files": [{"size": "3 kB"}, 4],
    }
    dear = {"price": "9" * 40, "list_price": "0.0000000001", "gone_at": "0001-01-01T00:00:00+09:00"}
    await store(db, tender(**odd, url="fits"), {"target_type": "product", **dear})
    bid, shirt = (await table(db, TENDER)).to_pylist()
    assert (bid["budget"], bid["fields.url"], json.loads(bid["_unfit"])) == (None, "fits", {"fields": odd})
    assert (shirt["price"], json.loads(shirt["_unfit"])) == (None, dear)


async def test_types_that_disagree_on_a_name_get_a_column_each_and_no_record_is_still_a_table(db):
    assert (await table(db, TENDER, target_type="tender")).column_names[-2:] == ["fields.url", "_unfit"]
    await store(db, tender(budget=5), {"target_type": "job", "fields": {"budget": "high"}})
    found = await table(db, TENDER)
    assert (found["tender.budget"].to_pylist(), found["job.budget"].to_pylist()) == (
        [5, None],
        [None, "high"],
    )


async def test_csv_keeps_the_released_columns_in_place_and_adds_later_ones(db):
    await store(db, SHIRT)
    text = b"".join([piece async for piece in export(db, RecordFilter(), Format.CSV)]).decode()
    [row] = csv.DictReader(io.StringIO(text))
    assert tuple(row)[: len(RELEASED_KEYS)] == RELEASED_KEYS
    assert (row["list_price"], row["gone_at"]) == ("25000", SHIRT["gone_at"])
    assert (json.loads(row["variants"]), json.loads(row["changes"])) == (SHIRT["variants"], SHIRT["changes"])


async def test_a_publication_date_with_no_zone_is_read_in_the_records_own(db):
    moments = ("2026-03-04T23:59:00+09:00", "2026-03-05T00:00:00+09:00", "2026-03-06T00:00:00+09:00", None)
    await store(
        db,
        *({"target_type": "page", "published_at": at} for at in moments),
        tender(published_at="2026-03-05"),
    )
    selection = Selection(RecordFilter(), "2026-03-05", "2026-03-06")
    assert ([record["id"] async for record, _ in selection.each(db)], selection.undated) == (["1", "4"], 1)


async def test_a_page_that_came_as_text_gets_true_headers_and_reads_back_as_it_was(db, tmp_path):
    declared = {"content-type": "text/html; charset=euc-kr"}
    headers = declared | {
        "content-encoding": "gzip",
        "content-length": "5",
        "x-note": "a\r\nb: c",
        "bad name": "x",
    }
    page = RawPage.from_text("https://a.example/1", "<p>한글</p>", headers=headers, context={"작업": 1})
    await raw_pages.keep(db, kept := KeptPage.new(page))
    await store(db, {"target_type": "page"}, page_id=kept.id)
    with (path := tmp_path / "pages.warc").open("wb") as stream:
        assert await write_warc(db, Selection(RecordFilter()), stream, lambda: None, gzip=False) == 0
    with path.open("rb") as stream:
        _, written = (record.http_headers for record in ArchiveIterator(stream, check_digests="raise"))
    assert dict(written.headers) == {
        "Content-Type": "text/html; charset=utf-8",
        "Content-Length": "13",
        "X-Note": "a  b: c",
    }
    [again] = read_inputs([str(path)], [], None)
    assert again == RawPage(page.url, page.body, page.fetched_at, 200, declared, True, context=page.context)


def test_a_failed_export_leaves_the_former_file(tmp_path):
    (path := tmp_path / "out.parquet").write_bytes(b"yesterday")
    path.chmod(0o640)
    with pytest.raises(ConnectionError), replacing(path) as stream:
        stream.write(b"half")
        raise ConnectionError
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"yesterday", [path])
    with replacing(path) as stream:
        stream.write(b"today")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"today", 0o640)
