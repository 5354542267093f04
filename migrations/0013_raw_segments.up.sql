-- A WARC file of raw pages, in a folder or a bucket. Its row is there before its bytes are.
CREATE TABLE raw_segments (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    store       text NOT NULL,  -- RAW_STORE_URL as it was, or 'private' for the folder under DATA_DIR.
    name        text NOT NULL,
    bytes       bigint NOT NULL,
    live_bytes  bigint NOT NULL DEFAULT 0,  -- Those that a row of raw_pages points at.
    hosts       text[] NOT NULL,  -- Of all its pages, deleted ones too.
    adopted     boolean NOT NULL DEFAULT false,  -- A transaction has named it. Otherwise it may be an orphan.
    created_at  timestamptz NOT NULL DEFAULT now(),
    swept_until timestamptz  -- Once set, it takes no page. Until then, one worker is emptying it.
);
CREATE INDEX raw_segments_with_waste ON raw_segments (id) WHERE live_bytes < bytes;

-- The page's record in its segment. Its `body` is then empty, and its `coding` is 'segment'.
ALTER TABLE raw_pages
    ADD segment_id bigint, ADD segment_offset bigint, ADD segment_length integer, ADD segment_coding text;
CREATE INDEX raw_pages_by_segment ON raw_pages (segment_id) WHERE segment_id IS NOT NULL;

-- A trigger, so that a page which is deleted in plain SQL frees its bytes too.
CREATE FUNCTION raw_pages_deleted() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE raw_segments s SET live_bytes = live_bytes - freed.bytes
    FROM (SELECT segment_id, sum(segment_length) AS bytes FROM deleted GROUP BY 1) freed WHERE s.id = freed.segment_id;
    RETURN NULL;
END $$;
CREATE TRIGGER raw_pages_deleted AFTER DELETE ON raw_pages
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION raw_pages_deleted();

-- Workers of schema 5 cannot read a segment. They get no lease on a parked page in one, and write no rules once
-- there is one. A message that refers to such a page becomes their dead letter, which new workers take back.
CREATE FUNCTION withhold_segments() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'generations' THEN
        RETURN CASE WHEN NOT EXISTS (SELECT FROM raw_segments) THEN NEW END;
    END IF;
    RETURN CASE WHEN NOT EXISTS (SELECT FROM raw_pages WHERE id = NEW.page_id AND segment_id IS NOT NULL) THEN NEW END;
END $$;
CREATE TRIGGER withhold_segments BEFORE UPDATE ON parked_pages FOR EACH ROW
    WHEN (is_old_worker() AND NEW.page_id = OLD.page_id
          AND (NEW.leased_until > OLD.leased_until OR NEW.model_due_at > OLD.model_due_at))
    EXECUTE FUNCTION withhold_segments();
CREATE TRIGGER withhold_segments BEFORE UPDATE ON generations FOR EACH ROW
    WHEN (is_old_worker() AND NEW.leased_until > OLD.leased_until) EXECUTE FUNCTION withhold_segments();

CREATE FUNCTION met_a_segment(message text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT message = '''segment'' is not a known compression'
$$;
CREATE INDEX failures_of_segments ON failures (failed_at) WHERE met_a_segment(message);

ALTER TABLE llm_replies ADD host text;  -- So that a purge finds them.
