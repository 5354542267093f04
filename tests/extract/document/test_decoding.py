import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.news_site import article, feed
from tests.support.reading import PAGE_RULE, document_of, read

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
KOREAN = "똠얌꿍 가게는 올해 열두 곳이 됐다고 시장 상인회가 밝혔다"


def shown(text, codec, meta=None, header=None, prefix=""):
    declaration = f'<meta charset="{meta}">' if meta else ""
    headers = {"content-type": f"text/html; charset={header}"} if header else {}
    return document_of(f"{prefix}{declaration}<p>{text}</p>".encode(codec), headers=headers).texts("p")[0]


@pytest.mark.parametrize("place", ["meta", "header"])
@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("euc-kr", "cp949", KOREAN),
        ("KS_C_5601-1987", "cp949", KOREAN),
        ("MS949", "cp949", KOREAN),
        ("cp949", "cp949", KOREAN),
        ("x-windows-949", "cp949", KOREAN),
        ("Shift_JIS", "cp932", "髙橋さん①が㈱を設立"),
        ("euc-jp", "euc_jp", "図書館が夜も開館"),
        ("gb2312", "gb18030", "堃山公园𠮷"),
        ("big5", "big5hkscs", "深水埗公園"),
        ("us-ascii", "cp1252", "„Brücke“ – 2 €"),
        ("iso-8859-9", "cp1254", "“Köprü” açıldı"),
        ("windows-1251", "cp1251", "Мост открыт"),
        ("tis-620", "cp874", "สะพาน…"),
    ],
)
def test_a_label_means_what_it_means_to_a_browser(place, label, codec, text):
    assert shown(text, codec, **{place: label}) == text


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_beats_every_label(codec):
    assert shown(KOREAN, codec, meta="euc-kr", header="iso-8859-1") == KOREAN


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf16_is_read_without_its_mark(codec):
    assert shown(KOREAN, codec) == KOREAN


@pytest.mark.parametrize(
    ("codec", "meta", "header"),
    [
        ("cp949", "utf-8", "euc-kr"),
        ("utf-8", "euc-kr", "utf-8"),
        ("cp949", "euc-kr", "utf-8"),
        ("cp949", "euc-kr", "iso-8859-1"),
        ("utf-8", "utf-8", "iso-8859-1"),
        ("utf-8", "euc-kr", None),
        ("utf-8", "utf-16", None),
        ("cp949", "euc-kr", "none"),
        ("cp949", None, None),
    ],
)
def test_the_bytes_settle_labels_that_disagree(codec, meta, header):
    assert shown(KOREAN, codec, meta, header) == KOREAN


def test_the_header_beats_the_declaration():
    assert shown("Мост открыт", "koi8-r", meta="windows-1251", header="koi8-r") == "Мост открыт"
    assert shown("Fähre für Schüler", "cp1252", meta="utf-8", header="iso-8859-1") == "Fähre für Schüler"


def test_a_declaration_in_a_comment_is_ignored_and_a_late_one_is_found():
    prefix = f'<!-- <meta charset="utf-8"> --><style>{"p{}" * 5000}</style>'
    assert shown("Мост", "koi8-r", meta="koi8-r", prefix=prefix) == "Мост"


def test_one_damaged_byte_does_not_spoil_undeclared_utf8():
    assert document_of(f"<p>{KOREAN}".encode() + b"\xea</p>").texts("p") == [KOREAN + "\ufffd"]


@pytest.mark.parametrize("make", [lambda: article(1), lambda: feed(["https://news.example/1"])])
def test_cp949_under_a_utf8_label_fails_and_says_so(make):
    error = read(make().encode("cp949"), headers={"content-type": "text/html; charset=utf-8"}).error
    assert error.code == "UNSUPPORTED_CONTENT" and "labelled UTF-8" in error.message


def test_the_failure_names_the_likely_encoding_and_a_few_bad_bytes_are_none():
    assert "CP949" in read(article(1).encode("cp949")).error.message
    damaged = article(1).encode().replace(b"</h1>", b"\xea</h1><!--" + KOREAN.encode("cp949") * 9 + b"-->")
    assert read(damaged).error.code == "NO_RULE"


def test_text_is_not_decoded_again_but_its_links_keep_the_declared_encoding():
    document = document_of('<meta charset="euc-kr"><p>사회</p>')
    assert document.texts("p") == ["사회"]
    assert document.resolve("/사?part=사회") == "https://post.example/%EC%82%AC?part=%BB%E7%C8%B8"


def test_nul_is_dropped_from_text_and_attributes():
    document = document_of(b'<title>Fer\x00ry</title><p title="a\x00b">Qu\x00ay</p>')
    assert document.texts("title, p") == ["Ferry", "Quay"]
    assert document.attributes("p") == [{"title": "ab"}]


@seeded
@given(
    st.text(st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3), min_size=6),
    st.sampled_from(
        [("cp949", "euc-kr"), ("utf-8", "utf-8"), ("utf-16", None), ("gb18030", "gbk"), ("utf-8", None)]
    ),
)
def test_any_hangul_survives_its_encoding(text, spelling):
    assert shown(text, *spelling) == text


@seeded
@given(
    st.binary(max_size=80),
    st.sampled_from(["", "utf-8", "euc-kr", "utf-16", "iso-2022-jp", "iso-2022-kr", "hex", '"']),
)
def test_any_bytes_under_any_label_give_storable_text_or_a_named_failure(noise, label):
    body = b"<h1>Quay" + noise + b'</h1><div id="content">Open' + noise
    reading = read(body, PAGE_RULE, headers={"content-type": f"text/html; charset={label}"})
    if reading.record:
        assert b"\x00" not in (reading.record.content.title + reading.record.content.main_content).encode()
    else:
        assert "unexpected" not in reading.error.message
