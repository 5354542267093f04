-- What the pages of the last day looked like: one row for each mark (a text, or where a redirect ended) of
-- each URL. It holds what is needed to take a reading back, should its mark prove to be a wall's.
CREATE TABLE page_marks (
    mark        bigint NOT NULL,
    url_id      text COLLATE "C" NOT NULL,  -- Of the URL that was asked for.
    subject     bigint NOT NULL,  -- Shared by addresses that name the same thing.
    rewrote     boolean NOT NULL,  -- Another text was stored for this URL.
    redirected  boolean NOT NULL,
    holds       integer NOT NULL,  -- How often it was held back.
    url         text NOT NULL,
    crawl_id    bigint,  -- With the next two, NULL for a page that a producer sent.
    priority    smallint,
    role        text,
    target_type text,
    context     json,
    page_id     text COLLATE "C",
    record_id   text COLLATE "C",
    created     boolean NOT NULL,  -- The record is this reading's doing.
    earlier     json,  -- The row of `records` that it replaced.
    seen_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (mark, url_id)
);
CREATE INDEX page_marks_by_age ON page_marks (seen_at);

CREATE TABLE walls (
    mark     bigint PRIMARY KEY,
    host     text NOT NULL,
    accepted boolean NOT NULL DEFAULT false,  -- The operator says that it is none.
    seen_at  timestamptz NOT NULL DEFAULT now(),
    woken_at timestamptz NOT NULL DEFAULT '-infinity'  -- When its pages were last tried ahead of their time.
);
CREATE INDEX walls_by_host ON walls (host);

-- For a page that we fetched. `moved`: only permanent redirects led from `asked_url` to `url`.
ALTER TABLE raw_pages ADD asked_url text, ADD moved boolean NOT NULL DEFAULT false;

-- The sitemaps that one visit has queued below its first index.
ALTER TABLE jobs ADD visit bigint;
CREATE TABLE visits (
    id         bigint PRIMARY KEY,
    sitemaps   bigint NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now()
);

-- Earlier releases left ASP.NET's and some other session ids in a record's URL, and so in its id. Such a
-- record is found by its address without them. domain/urls.py has the same pattern.
CREATE FUNCTION without_session(url text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(split_part(url, '?', 1),
        ';(?:j?sessionid|phpsessid|session_id|sid(?==[^/?;]{16}))=[^/?]*|/\((?:(?:[a-z]\([\w-]+\))+|[a-z0-5]{24})\)(?=/)',
        '', 'gi') || coalesce(substring(url FROM '\?.*'), '')
$$;
CREATE INDEX records_with_session ON records (md5(without_session(url))) WHERE url LIKE '%/(%' OR url LIKE '%;%';

-- Signs the console's cookies together with API_TOKEN, so that a made-up cookie cannot test a guess at the token.
CREATE TABLE session_key (secret text PRIMARY KEY);
INSERT INTO session_key VALUES (gen_random_uuid()::text || gen_random_uuid()::text);
CREATE TABLE ended_sessions (id text PRIMARY KEY, expires_at timestamptz NOT NULL);

-- The other hosts that a source's last page was on, or mostly linked to.
ALTER TABLE sources ADD leads_to text[] NOT NULL DEFAULT '{}';
CREATE INDEX jobs_retrying ON jobs (host, url_id) WHERE crawl_id = 0 AND last_error IS NOT NULL;
