"""Files as people save them."""

import asyncio
import json

import pytest
from structlog.testing import capture_logs

from issuetracker.operations.command_types import CommandTypes
from issuetracker.operations.errors import OperationError
from issuetracker.operations.inputs import read_inputs
from issuetracker.operations.rule_files import read_rule_file
from issuetracker.operations.url_lists import listed_urls
from issuetracker.settings import Settings

URLS = ["https://news.example/a,b;c#top", "https://news.example/?q=link"]


def read_rules(path):
    return asyncio.run(read_rule_file(path, CommandTypes(Settings(data_dir=path.parent, database_url=None))))


@pytest.fixture
def save(tmp_path):
    def write(text, name="file.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "layout",
    [
        "{}\n{}",
        "URL\r\n\r\n {} \r\n{}\r\n",
        "# url, one a line\r{}  # the first\r{}",
        "{}\tA title\n{}\t\t3\n",
        '"{}","A title"\n"{}";"Another"\n',
    ],
)
def test_a_url_list_gives_its_urls_and_nothing_around_them(save, layout, encoding):
    assert list(listed_urls(save(layout.format(*URLS), encoding=encoding))) == URLS


@pytest.mark.parametrize(
    "note",
    [",제목", ",[단독] 항만 소식", ", A title", ",A title", ";제목", ',"Title"', " note", "  메모, 둘"],
)
@pytest.mark.parametrize("url", ["https://news.example/1", "https://news.example/0,15,3.html?ids=1,2&a=b"])
def test_a_note_after_a_url_is_dropped_with_a_warning(save, url, note):
    with capture_logs() as logs:
        assert list(listed_urls(save(f"{url}{note}\n" * 2))) == [url, url]
    assert [line["at"][-6:] for line in logs] == ["line 1"]


@pytest.mark.parametrize("layout", ["{} {}", "{},{}", "{}; {}", "{} | {}"])
def test_two_urls_on_a_line_are_two(save, layout):
    assert list(listed_urls(save(layout.format(*URLS)))) == URLS


def test_what_may_belong_to_a_url_stays_or_is_asked_about(save):
    whole = ["https://a.example/go?to=https://b.example/", "https://a.example/wiki/파리,_텍사스"]
    spaced = "https://a.example/?q=서울 날씨"
    assert list(listed_urls(save("\n".join([*whole, f'"{spaced}"'])))) == [*whole, spaced]
    with pytest.raises(OperationError, match=r"line 1: cannot tell.*quotes"):
        list(listed_urls(save("https://a.example/?tags=서울,부산")))


@pytest.mark.parametrize("header", ["url,title", "Title;URL", '"id","link"'])
def test_a_table_of_several_columns_is_refused(save, header):
    with pytest.raises(OperationError, match="several columns"):
        list(listed_urls(save(f"{header}\n{URLS[0]},A title\n")))


def test_an_empty_file_is_reported(save):
    with capture_logs() as logs:
        assert list(listed_urls(save(" \r\n"))) == []
    assert [line["event"] for line in logs] == ["the file is empty"]


def test_indented_json_is_told_from_json_lines(save):
    path = save(json.dumps([{"url": URLS[0], "html": "<p>"}], indent=1), "pages.jsonl")
    assert "one JSON object a line" in next(read_inputs([str(path)], [], None)).error.message


def test_a_rules_keys_are_read_in_any_case_and_the_users_own_are_kept(save):
    written = {
        "Item_Container": {"CSS": "li.New", "Exclude": [".Ad"], "Note": 1},
        "ITEM_LINK": "a",
        "Mine": {"CSS": 1},
        "Fields": {"Rows": {"XPath": "//tr", "Fields": {"CSS": {"Label": "CSS"}}}},
    }
    [draft] = read_rules(save(json.dumps(written)))
    assert draft.rule.target_type == "list"
    assert draft.rule.selectors == {
        "item_container": {"css": "li.New", "exclude": [".Ad"], "Note": 1},
        "item_link": "a",
        "Mine": {"CSS": 1},
        "fields": {"Rows": {"xpath": "//tr", "fields": {"CSS": {"label": "CSS"}}}},
    }


def test_a_misspelt_key_of_a_rule_gets_a_warning(save):
    with capture_logs() as logs:
        read_rules(save(json.dumps({"id": 1, "host": "a.example", "enable": False, "selectors": {}})))
    enable, host = (line["event"] for line in logs)
    assert '"enable"' in enable and '"enabled"' in enable
    assert '"host"' in host


def test_a_key_that_stands_twice_gets_a_warning(save):
    with capture_logs() as logs:
        read_rules(save('{"title": {"css": "h1"}, "title": {"css": "h2"}}'))
    assert [line["key"] for line in logs] == ["title"]
