from datetime import datetime, timedelta

import pytest

from tests.support.documents import jsonld, meta, with_metadata


def read(head="", body="", **details):
    return with_metadata(body, head, **details)[1]


def test_meta_tags_fill_every_field():
    found = read(
        meta("og:title", "Ferry times &amp;amp; fares | Harbour Post")
        + meta("og:site_name", "Harbour Post")
        + '<meta name="Description" content=" Twice a\n day. "><meta name="author" content="By Ann Lee">'
        + meta("article:published_time", "2026-03-05T15:07:00+01:00")
        + meta("article:section", "Local")
        + meta("article:tag", "ferry")
        + meta("article:tag", "harbour, ferry")
        + meta("og:image", "/i/boat.jpg")
        + '<link rel="canonical" href="/a/1">',
        lang="en-GB",
    )
    assert (found.title, found.summary, found.author) == ("Ferry times & fares", "Twice a day.", "Ann Lee")
    assert found.published.moment.isoformat() == "2026-03-05T15:07:00+01:00"
    assert (found.category, found.tags, found.language) == ("Local", ("ferry", "harbour"), "en")
    assert found.images == ("https://ilbo.example/i/boat.jpg",)
    assert found.canonical_url == "https://ilbo.example/a/1"
    assert found.open_graph["og:site_name"] == "Harbour Post"


def test_jsonld_fills_every_field_and_follows_references():
    article = {
        "@type": "NewsArticle",
        "headline": "다리 개통",
        "description": "<p>내일부터 다닌다.</p>",
        "author": [{"@id": "#kim"}, {"name": "이바다 sea@ilbo.example"}],
        "datePublished": "2026-03-05 15:07:00",
        "articleSection": ["사회"],
        "keywords": "다리,교통",
        "image": {"url": "/i/1.jpg"},
    }
    found = read(jsonld({"@graph": [article, {"@id": "#kim", "name": "김하늘"}]}), lang="ko")
    assert (found.title, found.summary, found.author) == ("다리 개통", "내일부터 다닌다.", "김하늘, 이바다")
    assert found.published.moment.isoformat() == "2026-03-05T15:07:00+09:00"
    assert (found.category, found.tags) == ("사회", ("다리", "교통"))
    assert found.images == ("https://ilbo.example/i/1.jpg",)


@pytest.mark.parametrize("odd", [None, 7.5, True, [], [[None]], {"name": {"name": []}}, {"@id": []}])
def test_values_of_the_wrong_shape_fill_nothing(odd):
    keys = ("headline", "description", "author", "datePublished", "articleSection", "keywords", "image")
    found = read(jsonld({"@type": "Article", "publisher": odd, **dict.fromkeys(keys, odd)}))
    assert (found.title, found.summary, found.author, found.published, found.category) == (None,) * 5
    assert (found.tags, found.images, found.canonical_url, found.language) == ((), (), None, None)


def test_a_teasers_jsonld_is_not_the_pages():
    articles = [
        {"@type": "Article", "headline": name, "author": f"{name} Desk"} for name in ("Quay", "Ferry")
    ]
    assert read("<title>Ferry</title>" + jsonld(articles)).author == "Ferry Desk"


def test_an_address_or_the_sites_name_gives_way_to_a_person():
    head = meta("og:site_name", "Harbour Post") + meta("author", "Harbour Post")
    head += meta("article:author", "https://social.example/post") + meta("dc.creator", "Ann Lee")
    assert read(head).author == "Ann Lee"


@pytest.mark.parametrize(
    ("title", "headline"),
    [
        ("새 다리 내일 개통 < 사회 < 기사본문 - 바다일보", "새 다리 내일 개통"),
        ("새 다리 내일 개통-사회ㅣ바다일보", "새 다리 내일 개통"),
        ("바다일보 :: 새 다리 내일 개통", "새 다리 내일 개통"),
        ("新しい橋が開通：海辺新聞", "新しい橋が開通：海辺新聞"),
        ("Ferry times change | Local | Harbour Post", "Ferry times change"),
        ("Ferry times change - Harbour Post", "Ferry times change"),
        ("Ferry times change - and so do fares", "Ferry times change - and so do fares"),
        ("한-미 정상 회담", "한-미 정상 회담"),
    ],
)
def test_the_title_loses_the_sites_name_and_nothing_else(title, headline):
    assert read(f"<title>{title}</title>" + meta("og:site_name", "바다일보")).title == headline


def test_an_unset_date_gives_way_and_a_modified_one_is_not_used():
    head = meta("article:published_time", "0000-00-00") + meta(
        "article:modified_time", "2026-03-08T10:00:00Z"
    )
    assert read(head).published is None
    published = read(head + meta("og:regDate", "20260305150700"), lang="ko").published
    assert published.moment.isoformat() == "2026-03-05T15:07:00+09:00"


def test_a_time_element_counts_only_when_it_is_the_only_one():
    first, second = '<time datetime="2026-03-05"></time>', '<time datetime="2026-03-01"></time>'
    assert read(body=first).published.moment.day == 5
    assert read(body=second + first).published is None


def stamp(offset):
    return meta("article:modified_time", f"2026-03-05T15:07:00{offset}")


@pytest.mark.parametrize(
    ("page", "july_hours"),
    [
        ({"time_zone": "America/New_York", "lang": "ko", "head": stamp("+09:00")}, -4),
        ({"lang": "ko", "head": stamp("-08:00")}, -8),
        ({"lang": "de", "head": stamp("+01:00")}, 2),
        ({"lang": "ko", "head": stamp("Z")}, 9),
        ({"lang": "ko", "head": stamp("+00:00")}, 9),
        ({"lang": "en", "url": "https://post.co.kr/a/1"}, 9),
        ({"lang": "ko", "url": "https://post.io/a/1"}, 9),
        ({"lang": "en-GB"}, 1),
        ({"lang": "pt-BR"}, -3),
        ({"lang": "zh-Hant-TW"}, 8),
        ({"head": meta("og:locale", "ja_JP")}, 9),
        ({"lang": "en", "head": "<title>새 다리 개통</title>"}, 9),
        ({"body": "<h1>새 다리 개통</h1>"}, 9),
        ({"lang": "en-US"}, 0),
        ({"url": "http://127.0.0.1:8000/a/1"}, 0),
        ({"time_zone": "Mars/Olympus", "lang": "ko"}, 9),
    ],
)
def test_the_sites_zone_is_configured_or_inferred(page, july_hours):
    assert datetime(2026, 7, 1, tzinfo=read(**page).zone).utcoffset() == timedelta(hours=july_hours)


@pytest.mark.parametrize(
    ("tag", "language"), [("ko-KR", "ko"), ("KR", "ko"), ("de_AT", "de"), ("{{lang}}", None)]
)
def test_the_language_is_a_bare_code(tag, language):
    assert read(lang=tag).language == language
