CREATE SEQUENCE job_order;

CREATE TABLE jobs (
    crawl_id    bigint NOT NULL,  -- 0 is the daemon's; each `crawl` command has its own.
    url_id      text COLLATE "C" NOT NULL,
    position    bigint NOT NULL DEFAULT nextval('job_order'),
    url         text NOT NULL,
    host        text NOT NULL,
    priority    smallint NOT NULL,
    role        text NOT NULL,
    depth       smallint NOT NULL,
    target_type text,
    context     json,
    source_id   bigint,
    modified_at timestamptz,
    attempts    integer NOT NULL DEFAULT 0,
    last_error  text,
    created_at  timestamptz NOT NULL DEFAULT now(),
    -- A finished job of the daemon's is deleted. A crawl's stays, with no due time and with its result.
    due_at      timestamptz,
    record_id   text COLLATE "C",
    failure     json,
    PRIMARY KEY (crawl_id, url_id)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX jobs_waiting ON jobs (crawl_id, host, priority, due_at, position) WHERE due_at IS NOT NULL;

-- One row for each host with waiting jobs. Workers claim hosts, not jobs, so taking the next job costs
-- the same however many wait, and a slow host occupies one lane.
CREATE TABLE host_queues (
    crawl_id bigint NOT NULL,
    host     text NOT NULL,
    priority smallint NOT NULL,
    due_at   timestamptz NOT NULL,  -- While it is leased, the end of the lease.
    lease    uuid,
    turns    bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (crawl_id, host)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX host_queues_due ON host_queues (crawl_id, priority, due_at);

CREATE TABLE hosts (
    host            text PRIMARY KEY,
    last_request_at timestamptz NOT NULL DEFAULT '-infinity',
    next_request_at timestamptz NOT NULL DEFAULT '-infinity',
    busy_until      timestamptz NOT NULL DEFAULT '-infinity',  -- A request is under way.
    paused_until    timestamptz NOT NULL DEFAULT '-infinity',
    failures        integer NOT NULL DEFAULT 0,  -- In a row.
    last_error      text,
    render_streak   integer NOT NULL DEFAULT 0,  -- Pages in a row that needed the browser.
    plain_tried_at  timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 70);

CREATE TABLE robots (
    origin     text PRIMARY KEY,
    body       text NOT NULL,
    fetched_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE seen_urls (
    url_id      text COLLATE "C" PRIMARY KEY,
    record_id   text COLLATE "C",
    validators  json,
    modified_at timestamptz,  -- As a feed or sitemap last gave it.
    unchanged   integer NOT NULL DEFAULT 0,  -- Fetches in a row that found nothing new.
    fetched_at  timestamptz NOT NULL DEFAULT now(),
    listed_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX seen_urls_by_age ON seen_urls (listed_at);

CREATE TABLE sources (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url_id         text COLLATE "C" NOT NULL UNIQUE,
    url            text NOT NULL,
    host           text NOT NULL,
    parent_id      bigint REFERENCES sources ON DELETE CASCADE,  -- The home page that announced it.
    revisit_every  double precision NOT NULL,  -- Seconds.
    shortest       double precision NOT NULL,
    longest        double precision NOT NULL,
    next_visit_at  timestamptz NOT NULL DEFAULT now(),
    visited_at     timestamptz,
    links_found    bigint NOT NULL DEFAULT 0,
    last_error     text,
    created_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX sources_due ON sources (next_visit_at);

CREATE TABLE site_settings (
    host_pattern text PRIMARY KEY,
    settings     jsonb NOT NULL CHECK (jsonb_typeof(settings) = 'object')
);
CREATE FUNCTION site_settings_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('issuetracker_sites', '');
    RETURN NULL;
END $$;
CREATE TRIGGER site_settings_changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON site_settings
    EXECUTE FUNCTION site_settings_changed();

CREATE TABLE workers (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    stages     text[] NOT NULL,
    model      boolean NOT NULL,  -- LLM_ENABLED is on and a provider is set up.
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now()
);

-- Pages by minute. `detail` is the record's `via`, or the failure's code.
CREATE TABLE activity (
    minute  timestamptz NOT NULL,
    outcome text NOT NULL,
    detail  text NOT NULL,
    pages   bigint NOT NULL,
    PRIMARY KEY (minute, outcome, detail)
);
