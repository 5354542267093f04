-- The bus when there is no Kafka. Plain SQL can publish, and read what the workers published:
--   INSERT INTO queue_messages (topic, value)
--     VALUES ('crawl.normal', convert_to('{"url": "https://news.example/1"}', 'UTF8'));
--   SELECT convert_from(value, 'UTF8')::jsonb FROM queue_messages WHERE topic = 'normalized' ORDER BY id;
CREATE TABLE queue_messages (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic        text NOT NULL CONSTRAINT queue_messages_known_topic CHECK (
                     topic IN ('crawl.high', 'crawl.normal', 'crawl.low', 'fetched', 'normalized', 'dlq')),
    key          text NOT NULL DEFAULT '',
    value        bytea,
    sent_at      timestamptz NOT NULL DEFAULT now(),
    -- Not indexed, so that a claim or a renewal touches no index.
    leased_until timestamptz NOT NULL DEFAULT '-infinity'
) WITH (
    fillfactor = 80,
    -- Claims step over dead rows, so vacuum by their number, however long the backlog is.
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 10000
);

CREATE INDEX queue_messages_by_topic ON queue_messages (topic, id);

DO $$
BEGIN
    ALTER TABLE queue_messages ALTER COLUMN value SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- A build without lz4 keeps its slower default.
END
$$;

CREATE FUNCTION queue_messages_notify() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('queue_messages', topic) FROM (SELECT DISTINCT topic FROM inserted) AS topics;
    RETURN NULL;
END
$$;

CREATE TRIGGER queue_messages_notify AFTER INSERT ON queue_messages
    REFERENCING NEW TABLE AS inserted FOR EACH STATEMENT EXECUTE FUNCTION queue_messages_notify();

-- A queue goes from empty to huge faster than its statistics do, so claims and deletes are functions that
-- keep the planner to the indexes. Neither waits for the disk: a crash that undoes one costs a redelivery.
CREATE FUNCTION queue_claim(wanted text, max_rows integer, max_bytes bigint, lease interval)
RETURNS SETOF queue_messages LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    RETURN QUERY
    WITH free AS MATERIALIZED (
        SELECT id, coalesce(octet_length(value), 0) AS size FROM queue_messages
        -- With plain equality, the primary key could give this order too, by reading every other topic.
        WHERE topic BETWEEN wanted AND wanted AND leased_until <= now()
        ORDER BY topic, id LIMIT max_rows FOR UPDATE SKIP LOCKED
    ), summed AS (
        SELECT id, sum(size) OVER (ORDER BY id) - size AS bytes_before FROM free
    )
    UPDATE queue_messages SET leased_until = now() + lease
    WHERE id = ANY (ARRAY(SELECT id FROM summed WHERE bytes_before < max_bytes))
    RETURNING *;
END
$$;

CREATE FUNCTION queue_delete(ids bigint[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan SET enable_seqscan = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    DELETE FROM queue_messages WHERE id = ANY (ids);
END
$$;
