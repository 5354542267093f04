from issuetracker.operations.listings import Paging, list_records
from issuetracker.store.records import records
from issuetracker.store.records.records import RecordFilter

TITLES = [
    "[단독] “시의회는” 예산을",
    "Harbour FERRY’s time-table",
    "東京タワーの新しい展望台",
    "Москва École",
    "7.5% a_b",
]
SEARCHES = {
    "시의회 단독": 0,
    "ferry HARB": 1,
    "table": 1,
    "展望 東京": 2,
    "МОСКВА école": 3,
    "a_b 7.5%": 4,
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
