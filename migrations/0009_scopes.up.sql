-- How a job was reached, as JSON: the scope of its crawl or source, and its steps from the start.
ALTER TABLE jobs ADD trail text;

ALTER TABLE sources
    ADD scope jsonb,  -- Its depth, patterns, publication date and interval of rechecks.
    ADD detect boolean NOT NULL DEFAULT true,  -- It was given no type, and has not yet proved to be a list.
    ADD misses integer NOT NULL DEFAULT 0,  -- Visits in a row that did not find the page.
    ADD gone_at timestamptz;

-- The links that a `crawl` or a source has met, and what became of each.
CREATE TABLE walk_links (
    walk         bigint NOT NULL,  -- A crawl's id, or a source's with a minus.
    url_id       text COLLATE "C" NOT NULL,
    steps        smallint NOT NULL,
    outcome      text,  -- NULL while its job waits.
    published_at timestamptz,
    family       bigint,  -- Shared by addresses that look alike.
    gain         smallint NOT NULL DEFAULT 0,  -- Below 0, the page brought nothing new.
    met_at       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (walk, url_id)
);
CREATE INDEX walk_links_by_family ON walk_links (walk, family, gain) WHERE gain <> 0;

CREATE FUNCTION sources_forget_links() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM walk_links WHERE walk = -OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER sources_forget_links AFTER DELETE ON sources FOR EACH ROW EXECUTE FUNCTION sources_forget_links();

-- A source's items that are read again at an interval.
CREATE TABLE watched_items (
    url_id     text COLLATE "C" PRIMARY KEY,
    source_id  bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
    url        text NOT NULL,
    host       text NOT NULL,
    every      double precision NOT NULL,  -- Seconds.
    due_at     timestamptz NOT NULL,
    listed_at  timestamptz NOT NULL DEFAULT now(),
    misses     integer NOT NULL DEFAULT 0,
    gone_at    timestamptz,
    last_error text
);
CREATE INDEX watched_items_due ON watched_items (due_at);
CREATE INDEX watched_items_by_source ON watched_items (source_id);

-- An old worker would ignore a scope. It gets neither such a source's visit, nor a host with such jobs.
CREATE FUNCTION sources_withhold() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;
END $$;
CREATE TRIGGER sources_withhold BEFORE UPDATE ON sources FOR EACH ROW
    WHEN (OLD.scope IS NOT NULL AND NEW.next_visit_at > OLD.next_visit_at AND is_old_worker())
    EXECUTE FUNCTION sources_withhold();

CREATE INDEX jobs_with_scope ON jobs (host) WHERE crawl_id = 0 AND trail LIKE '{"scope":%';
CREATE OR REPLACE FUNCTION host_queues_reserve() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.priority := NEW.priority % 3 + 3 * (needs_new_worker(NEW.host) OR EXISTS (
        SELECT FROM jobs WHERE crawl_id = 0 AND is_user_type(target_type) AND host = NEW.host
        UNION ALL SELECT FROM jobs WHERE crawl_id = 0 AND trail LIKE '{"scope":%' AND host = NEW.host))::integer;
    RETURN NEW;
END $$;
