from unicodedata import normalize

from issuetracker.domain.urls import url_id
from issuetracker.operations.listings import Paging, list_records, searching
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter

TITLES = [
    "[단독] “시의회는” 예산을",
    "Harbour FERRY’s time-table",
    "東京タワーの新しい展望台",
    "Москва École",
    "7.5% a_b",
    normalize("NFD", "한강 다리 Café ガイド"),
]
SEARCHES = {
    "시의회 단독": 0,
    "ferry HARB": 1,
    "table": 1,
    "展望 東京": 2,
    "МОСКВА école": 3,
    "a_b 7.5%": 4,
    normalize("NFD", "시의회 예산"): 0,
    normalize("NFD", "ÉCOLE"): 3,
    "한강 café ガイ": 5,
    normalize("NFD", "다리"): 5,
    "하": None,
    **dict.fromkeys(("의회", "ferry 예산", "京東", "%", "') | !'", "x" * 200), None),
}


async def test_each_word_must_begin_a_word_of_the_title_however_old_the_record(db):
    async def add(titles, age):
        await db.execute(
            """INSERT INTO records (id, url, host, target_type, via, title, fetched_at, updated_at, digest, data)
               SELECT md5(title), '', '', 'page', 'rule', title, now(), now() - make_interval(days => $2), '', '{}'
               FROM unnest($1::text[]) title""",
            titles,
            age,
        )

    await add(TITLES, age=9)
    for newer in ([], [f"filler {n}" for n in range(10_050)]):
        await add(newer, age=1)
        for search, place in SEARCHES.items():
            selection, expected = RecordFilter(title_words=search), [] if place is None else [TITLES[place]]
            # With a limit of one, the scan of the latest records answers alone if it can.
            assert [row["title"] for row in await records.newest(db, selection, 1)] == expected, search
            assert await records.count(db, selection) == len(expected), search

    found, cursor = [], ""
    while cursor is not None:
        listing = await list_records(db, RecordFilter(title_words="filler 99"), Paging(40, cursor))
        found, cursor = found + [item["title"] for item in listing.items], listing.next
    assert sorted(found) == sorted(f"filler {n}" for n in range(10_050) if str(n).startswith("99"))


async def test_an_address_finds_its_record_without_its_scheme_and_words_like_one_find_a_title(db):
    bare = ["news.example/기사/1?b=2&a=1", "localhost:8000/a", f"news.example/{'long' * 60}", "news.example"]
    titles = {f"http://{address}": address[::-1] for address in bare} | {"http://a.example/": "Node.js/Deno"}
    await db.executemany(
        """INSERT INTO records (id, url, host, target_type, via, title, fetched_at, digest, data)
           VALUES ($1, $2, '', 'page', 'rule', $3, now(), '', '{}')""",
        [(url_id(url), url, title) for url, title in titles.items()],
    )
    searches = {address: [f"http://{address}"] for address in bare}
    searches |= {"node.js/deno": ["http://a.example/"], "news.example/none": [], "a:b/c": []}
    for search, urls in searches.items():
        listing = await list_records(db, await searching(db, RecordFilter(), search), Paging(9))
        assert [item["url"] for item in listing.items] == urls, search
