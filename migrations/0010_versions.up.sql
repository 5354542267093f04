-- A record's current version is its row in `records`, so a record that never changes costs nothing here.
-- `first_fetched_at` is set once an unchanged page has moved `fetched_at`.
ALTER TABLE records ADD gone_at timestamptz, ADD first_fetched_at timestamptz;

CREATE TABLE record_versions (
    record_id   text COLLATE "C" NOT NULL,
    -- From the outbox's sequence: the record's outbox rows with a lower id were written before this was replaced.
    id          bigint NOT NULL,
    host        text NOT NULL,
    fetched_at  timestamptz NOT NULL,  -- The first fetch that gave these values.
    updated_at  timestamptz NOT NULL,
    replaced_at timestamptz NOT NULL DEFAULT now(),
    page_id     text COLLATE "C",
    digest      bytea NOT NULL,
    data        json NOT NULL,
    PRIMARY KEY (record_id, id)
);
CREATE INDEX record_versions_by_age ON record_versions (replaced_at);
CREATE INDEX record_versions_by_host ON record_versions (host);
DO $$ BEGIN
    ALTER TABLE record_versions ALTER data SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

-- Call it before these records are replaced, and before their new outbox rows are written.
CREATE FUNCTION keep_versions(ids text[]) RETURNS void LANGUAGE sql AS $$
    INSERT INTO record_versions (record_id, id, host, fetched_at, updated_at, page_id, digest, data)
    SELECT id, nextval('outbox_id_seq'), host, coalesce(first_fetched_at, fetched_at), updated_at, page_id, digest, data
    FROM records WHERE id = ANY (ids)
$$;

-- The record as it was when that outbox row was written. It returns a table so that the planner inlines it.
CREATE FUNCTION record_as_of(record_id text, outbox_id bigint) RETURNS TABLE (data json) LANGUAGE sql STABLE AS $$
    SELECT coalesce(
        (SELECT v.data FROM record_versions v WHERE v.record_id = r.id AND v.id > $2 ORDER BY v.id LIMIT 1), r.data)
    FROM records r WHERE r.id = $1
$$;

-- A worker that knows no versions replaces a record in place.
CREATE FUNCTION records_keep_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.fetched_at <= OLD.gone_at THEN
        RETURN NULL;  -- Reading an old copy does not bring the page back.
    END IF;
    IF NEW.digest <> OLD.digest THEN
        PERFORM keep_versions(ARRAY[OLD.id]);
        NEW.gone_at := NULL;
        NEW.first_fetched_at := NULL;
    ELSE
        NEW.first_fetched_at := coalesce(OLD.first_fetched_at, OLD.fetched_at);
        IF OLD.data -> 'changes' IS NOT NULL AND (OLD.data -> 'context')::text = (NEW.data -> 'context')::text THEN
            NEW.data := OLD.data;
        END IF;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER records_keep_version BEFORE UPDATE ON records
    FOR EACH ROW WHEN (is_old_worker()) EXECUTE FUNCTION records_keep_version();
