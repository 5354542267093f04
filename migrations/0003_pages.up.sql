CREATE TABLE raw_pages (
    id          text COLLATE "C" PRIMARY KEY,
    parent_id   text COLLATE "C",  -- Set on the later pages of a multi-page article.
    url         text NOT NULL,
    fetched_at  timestamptz NOT NULL,
    status      integer NOT NULL,
    headers     json NOT NULL,
    is_text     boolean NOT NULL,
    target_type text,
    context     json,
    -- 'awaiting': a message refers to it. 'replaced': a newer copy exists, so it may go early.
    state       text NOT NULL CHECK (state IN ('awaiting', 'current', 'replaced')),
    stored_at   timestamptz NOT NULL DEFAULT now(),
    coding      text NOT NULL,
    body        bytea NOT NULL
);
ALTER TABLE raw_pages ALTER body SET STORAGE EXTERNAL;  -- It is compressed already.
CREATE INDEX raw_pages_by_age ON raw_pages (state, stored_at);
CREATE INDEX raw_pages_by_parent ON raw_pages (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE records (
    id           text COLLATE "C" PRIMARY KEY,
    url          text NOT NULL,
    host         text NOT NULL,
    target_type  text NOT NULL,
    via          text NOT NULL,
    rule_id      bigint,
    rule_version integer,
    title        text,
    fetched_at   timestamptz NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    updated_at   timestamptz NOT NULL DEFAULT now(),
    page_id      text COLLATE "C",
    digest       bytea NOT NULL,
    twin_key     bigint,  -- Shared by pages with one canonical URL and one title.
    data         json NOT NULL
);
CREATE INDEX records_by_time ON records (updated_at, id);
CREATE INDEX records_by_host ON records (host, updated_at);
CREATE INDEX records_by_twin ON records (twin_key) WHERE twin_key IS NOT NULL;
DO $$ BEGIN
    ALTER TABLE records ALTER data SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

-- The duty to publish, written in the same transaction as its cause. A row names a record or holds a message.
CREATE TABLE outbox (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic     text NOT NULL,
    key       text NOT NULL,
    record_id text COLLATE "C",
    message   bytea,
    fallback  bytea  -- Sent instead if the broker finds the message too large.
);

CREATE TABLE parked_pages (
    url_id       text COLLATE "C" PRIMARY KEY,
    page_id      text COLLATE "C" NOT NULL,
    url          text NOT NULL,
    host         text NOT NULL,
    target_type  text NOT NULL,
    code         text NOT NULL,
    message      text NOT NULL,
    rule_id      bigint,  -- The rule that failed on it.
    stamp        bigint NOT NULL,  -- rules_stamp(host) when it was read; -1 asks for another reading.
    follow_links boolean NOT NULL DEFAULT false,
    blank        boolean NOT NULL DEFAULT false,
    fetched_at   timestamptz NOT NULL,
    parked_at    timestamptz NOT NULL DEFAULT now(),
    leased_until timestamptz NOT NULL DEFAULT '-infinity',
    model_due_at timestamptz,  -- When a model may read this product page.
    attempts     integer NOT NULL DEFAULT 0
);
CREATE INDEX parked_pages_by_stamp ON parked_pages (host, stamp);
CREATE INDEX parked_pages_by_host ON parked_pages (host, target_type, parked_at);
CREATE INDEX parked_pages_by_page ON parked_pages (page_id);
CREATE INDEX parked_pages_by_rule ON parked_pages (rule_id, host) WHERE rule_id IS NOT NULL;
CREATE INDEX parked_pages_for_model ON parked_pages (model_due_at) WHERE model_due_at IS NOT NULL;

CREATE TABLE failures (
    id        text COLLATE "C" PRIMARY KEY,
    url       text,
    host      text,
    code      text NOT NULL,
    message   text NOT NULL,
    attempts  integer NOT NULL,
    failed_at timestamptz NOT NULL DEFAULT now(),
    page_id   text COLLATE "C",
    topic     text NOT NULL,  -- A retry publishes `original` here again.
    original  bytea NOT NULL
);
CREATE INDEX failures_by_time ON failures (failed_at, id);
CREATE INDEX failures_by_cause ON failures (code, host);
CREATE INDEX failures_by_host ON failures (host, failed_at);
CREATE INDEX failures_by_page ON failures (page_id) WHERE page_id IS NOT NULL;

-- The pages that a proposal was learned from. They are kept as long as the rule is.
CREATE TABLE rule_samples (
    rule_id bigint NOT NULL,
    page_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (rule_id, page_id)
);
CREATE INDEX rule_samples_by_page ON rule_samples (page_id);

-- The enabled rules that no later rule for the same host, path and type has replaced.
CREATE FUNCTION rule_is_current(rule_id bigint, host text) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM parsing_rules r WHERE r.id = rule_id AND r.enabled AND NOT EXISTS (
            SELECT FROM parsing_rules n
            WHERE n.enabled AND n.host_pattern IN (host, r.host_pattern)
              AND (n.path_pattern, n.target_type) = (r.path_pattern, r.target_type)
              AND (n.version > r.version OR n.host_pattern <> r.host_pattern)))
$$;
