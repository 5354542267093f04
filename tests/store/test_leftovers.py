from issuetracker.store.crawl import leftovers, sources


async def test_a_source_is_removed_although_the_first_try_deadlocks_with_a_worker(db):
    source = await sources.add(db, "https://news.example/", 60, 60)
    await sources.adopt(db, source["id"], ["https://news.example/rss"])
    await db.execute(
        """CREATE SEQUENCE tries;
           CREATE FUNCTION deadlock_once() RETURNS trigger LANGUAGE plpgsql AS $$
               BEGIN IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NULL; END $$;
           CREATE TRIGGER deadlock_once AFTER DELETE ON sources EXECUTE FUNCTION deadlock_once()"""
    )
    assert await leftovers.remove_source(db, source["id"])
    assert await sources.list_sources(db) == []
