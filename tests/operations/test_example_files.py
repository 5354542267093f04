"""An examples file, as people save it."""

import gzip
import json

import pytest

from issuetracker.domain.built_in_types import PRODUCT_TYPE
from issuetracker.domain.examples import MAX_EXAMPLES_A_HOST
from issuetracker.domain.json_schema import read_schema
from issuetracker.operations.errors import OperationError
from issuetracker.operations.example_files import read_examples
from issuetracker.operations.files import numbered_values
from tests.support.bid_site import SCHEMA, tender_fields
from tests.support.user_types import TEXT, object_of

TENDER = read_schema(SCHEMA)[0]
GIVEN = [
    {"url": f"https://bid.example/{n}", "fields": tender_fields("https://bid.example", n)} for n in (1, 2)
]
LINES = [json.dumps(example, ensure_ascii=False) for example in GIVEN]


@pytest.fixture
def read(tmp_path):
    def read_file(content, record_type=TENDER):
        path = tmp_path / "examples.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        values = ((f"line {number}", value) for number, value in numbered_values(path, 100_000))
        return [{"url": e.url, "fields": e.fields} for e in read_examples(values, record_type).by_id.values()]

    return read_file


def line(url="https://bid.example/3", **fields):
    return json.dumps({"url": url, "fields": fields}) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\r\n\r\n".join(LINES).encode("utf-8-sig"),
        "\r\n".join(LINES).encode("utf-16"),
        "".join(f"\ufeff{text}\r" for text in LINES),
        gzip.compress("\n".join(LINES).encode()),
        json.dumps(GIVEN, indent=2),
        "\n".join(json.dumps(example, indent=2) for example in GIVEN),
        "\n".join([*LINES, *LINES]),
    ],
    ids=["plain", "bom", "utf-16", "joined", "gzip", "array", "indented", "doubled"],
)
def test_a_file_reads_alike_however_it_was_saved(read, content):
    assert read(content) == GIVEN


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (line(subjct="x"), 'has no field "subjct"; did you mean "subject"'),
        (line(colour="x"), "there are subject, budget, closes, files"),
        (line(files=[{"nme": "x"}]), r'fields.files\[0\]: the type has no field "nme"'),
        (line(files={"name": "x"}), "fields.files must be an array"),
        (line(files=["x"]), "must be an object with any of name, url, and is text"),
        (line(subject=["x"]), "fields.subject must be one value"),
        (line(budget=float("nan")), "NaN is no value"),
        (line(budget=True), "fields.budget is no boolean"),
        (line("bid.example/3", subject="x"), "is not a URL"),
        (line(GIVEN[0]["url"], subject="x"), 'another "subject"'),
        ('{"url": "https://bid.example/3", "subject": "x"}', '"fields" is missing'),
        ('"https://bid.example/3"', "this is text"),
        (LINES[1][:-1] + "\n" + LINES[1], "is not JSON"),
        ("url,subject", "is not JSON"),
    ],
)
def test_a_fault_is_named_with_its_line(read, second, message):
    with pytest.raises(OperationError, match=f"line 3.*{message}"):
        read(f"{LINES[0]}\n\n{second}")


def test_another_encoding_and_a_file_over_the_limit_are_refused(read):
    with pytest.raises(OperationError, match="line 1 is not UTF-8"):
        read(LINES[0].encode("cp949"))
    with pytest.raises(OperationError, match="over 100000 bytes"):
        read(line(subject="x" * 100_000))


def test_lines_about_one_page_add_up_and_empty_text_is_null(read):
    [example] = read(line(subject=2026) + line("https://bid.example/3?utm_source=x", closes=" "))
    assert example["fields"] == {"subject": "2026", "closes": None}


def test_a_built_in_type_takes_its_own_fields_and_the_added_ones(read):
    extended = read_schema({"title": "product", **object_of(seller=TEXT)})[0]
    assert read(line(price=12900, seller="Ada"), extended)[0]["fields"] == {"price": 12900, "seller": "Ada"}
    with pytest.raises(OperationError, match="seller"):
        read(line(seller="Ada"), PRODUCT_TYPE)


def test_only_the_first_examples_of_a_host_are_used(read):
    many = "".join(line(f"https://bid.example/{n}", subject="x") for n in range(MAX_EXAMPLES_A_HOST + 4))
    assert len(read(many + line("https://other.example/1", subject="x"))) == MAX_EXAMPLES_A_HOST + 1
