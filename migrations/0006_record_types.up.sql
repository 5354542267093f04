-- A user's types, and the fields that a user adds to page, list or product.
CREATE TABLE record_types (
    name       text PRIMARY KEY CHECK (name = lower(btrim(name)) AND name NOT IN ('', 'article')),
    schema     json NOT NULL,  -- JSON Schema. jsonb would lose the order of the properties.
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- Outlives a deleted schema, since a page that was read under it must not pass as unchanged.
CREATE TABLE record_type_changes (
    name       text PRIMARY KEY,
    changed_at timestamptz NOT NULL
);

ALTER TABLE parsing_rules DROP CONSTRAINT parsing_rules_target_type_check;
ALTER TABLE sources ADD target_type text NOT NULL DEFAULT 'list';

CREATE FUNCTION is_user_type(name text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT name NOT IN ('page', 'list', 'product')
$$;

-- With record_types_changed, a foreign key that lets the built-in types pass.
CREATE FUNCTION require_known_type() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM FROM record_types WHERE name = NEW.target_type FOR KEY SHARE;
    IF NOT FOUND THEN
        RAISE check_violation USING MESSAGE = format(
            '%L is not a known type; use %s, or add it with `issuetracker types add`', NEW.target_type,
            array_to_string('{page,list,product}' || ARRAY(
                SELECT name FROM record_types WHERE is_user_type(name) ORDER BY name), ', '));
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER require_known_type AFTER INSERT OR UPDATE OF target_type ON parsing_rules
    FOR EACH ROW WHEN (is_user_type(NEW.target_type)) EXECUTE FUNCTION require_known_type();
CREATE TRIGGER require_known_type AFTER INSERT OR UPDATE OF target_type ON sources
    FOR EACH ROW WHEN (is_user_type(NEW.target_type)) EXECUTE FUNCTION require_known_type();

CREATE FUNCTION record_types_tidy() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.updated_at := clock_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER record_types_tidy BEFORE UPDATE ON record_types
    FOR EACH ROW EXECUTE FUNCTION record_types_tidy();

CREATE FUNCTION record_types_changed() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    orphaned text := (
        SELECT min(target_type) FROM (SELECT target_type FROM parsing_rules UNION SELECT target_type FROM sources) used
        WHERE is_user_type(target_type) AND target_type NOT IN (SELECT name FROM record_types));
BEGIN
    IF orphaned IS NOT NULL THEN
        RAISE foreign_key_violation USING MESSAGE = format(
            'rules or sources use the type %L; remove them first', orphaned);
    END IF;
    INSERT INTO record_type_changes
    SELECT name, clock_timestamp() FROM (
        SELECT OLD.name UNION SELECT NEW.name
        UNION SELECT name FROM record_type_changes WHERE TG_OP = 'TRUNCATE') changed WHERE name IS NOT NULL
    ON CONFLICT (name) DO UPDATE SET changed_at = excluded.changed_at;
    PERFORM pg_notify('issuetracker_rules', '*');
    RETURN NULL;
END $$;
CREATE TRIGGER record_types_changed AFTER INSERT OR UPDATE OR DELETE ON record_types
    FOR EACH ROW EXECUTE FUNCTION record_types_changed();
CREATE TRIGGER record_types_truncated AFTER TRUNCATE ON record_types
    EXECUTE FUNCTION record_types_changed();

CREATE FUNCTION covering_patterns(host text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT host || ARRAY(
        SELECT '*.' || array_to_string(labels[start:], '.')
        FROM string_to_array(host, '.') labels, generate_series(2, cardinality(labels)) start)
$$;

-- Changes whenever the enabled rules that cover a host do, or the schemas of their types. With no schema
-- it is what rules_stamp gave, so an upgrade has no parked page read again.
CREATE FUNCTION rules_fingerprint(host text) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT coalesce(bit_xor(hashtextextended(
        concat_ws(' ', r.id, extract(epoch FROM r.updated_at), extract(epoch FROM t.updated_at)), 0)), 0)
    FROM parsing_rules r LEFT JOIN record_types t ON t.name = r.target_type
    WHERE enabled AND host_pattern = ANY (covering_patterns(host))
$$;

-- Values that label a page, for learning a rule. The page is kept as long as they are.
CREATE TABLE examples (
    url_id      text COLLATE "C" NOT NULL,
    target_type text NOT NULL,
    rule_id     bigint NOT NULL,  -- 0: a person gave them. Otherwise this rule read them, and is being repaired.
    url         text NOT NULL,
    host        text NOT NULL,
    fields      json NOT NULL,
    page_id     text COLLATE "C",  -- The copy that they describe. NULL until the page arrives.
    taught_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (url_id, target_type, rule_id)
);
CREATE INDEX examples_by_host ON examples (host, target_type);
CREATE INDEX examples_by_page ON examples (page_id);

-- Workers of schema 5 keep running during an upgrade. They know three types and CSS fields, and would misread,
-- or stumble over, anything else. What follows keeps such work from them.

CREATE FUNCTION is_old_worker() RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT current_setting('application_name') = 'issuetracker'
       AND current_setting('issuetracker.knows_types', true) IS NULL
$$;

CREATE FUNCTION uses_new_keys(selectors jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT selectors ? 'fields' OR selectors @? '$.* ? (exists(@.fields) || exists(@.xpath) || exists(@.label)
        || exists(@.json) || exists(@.regex) || exists(@.template) || exists(@.span) || exists(@.from_metadata))'
$$;
CREATE INDEX parsing_rules_with_new_keys ON parsing_rules (host_pattern) WHERE enabled AND uses_new_keys(selectors);

-- This and host_queues_reserve run at each turn of a host, so they keep their plans and look at little.
CREATE FUNCTION needs_new_worker(host text) RETURNS boolean LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM record_types WHERE name > '')
       AND NOT EXISTS (SELECT FROM parsing_rules WHERE enabled AND uses_new_keys(selectors)) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM parsing_rules r WHERE enabled AND host_pattern = ANY (covering_patterns(host)) AND (
            is_user_type(target_type) OR uses_new_keys(selectors)
            OR EXISTS (SELECT FROM record_types WHERE name = r.target_type AND schema::text LIKE '%"required"%')));
END $$;

CREATE FUNCTION refuse_old_worker(host text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE 'upgrade this worker: % has rules or records that it does not understand', host;
END $$;

-- Only old workers call these two. The first fails their lookup of the host's rules, so they read none of its
-- pages. The second hides its parked pages, and elsewhere agrees with new workers on which are outdated.
CREATE OR REPLACE FUNCTION host_patterns(host text) RETURNS text[] LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF needs_new_worker(host) THEN PERFORM refuse_old_worker(host); END IF;
    RETURN covering_patterns(host);
END $$;
CREATE OR REPLACE FUNCTION rules_stamp(host text) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN NOT needs_new_worker(host) THEN rules_fingerprint(host) END
$$;

CREATE FUNCTION records_protect() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM refuse_old_worker(OLD.host);
END $$;
CREATE TRIGGER records_protect BEFORE UPDATE ON records
    FOR EACH ROW WHEN (is_user_type(OLD.target_type) AND is_old_worker()) EXECUTE FUNCTION records_protect();

-- An old worker gets no lease on such a parked page, nor on writing such a host's rules, or a taught host's.
CREATE FUNCTION withhold_lease() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN NOT (
        is_user_type(NEW.target_type) OR needs_new_worker(NEW.host) OR TG_TABLE_NAME = 'generations' AND EXISTS (
            SELECT FROM examples WHERE (host, target_type) = (NEW.host, NEW.target_type))) THEN NEW END;
END $$;
CREATE TRIGGER withhold_lease BEFORE UPDATE ON parked_pages FOR EACH ROW
    WHEN (is_old_worker() AND NEW.page_id = OLD.page_id
          AND (NEW.leased_until > OLD.leased_until OR NEW.model_due_at > OLD.model_due_at))
    EXECUTE FUNCTION withhold_lease();
CREATE TRIGGER withhold_lease BEFORE UPDATE ON generations FOR EACH ROW
    WHEN (is_old_worker() AND NEW.leased_until > OLD.leased_until) EXECUTE FUNCTION withhold_lease();

-- Old workers look for hosts of priority 0 to 2. The same priorities as 3 to 5 reserve a host for new ones.
CREATE INDEX jobs_of_user_types ON jobs (host) WHERE crawl_id = 0 AND is_user_type(target_type);
CREATE FUNCTION host_queues_reserve() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.priority := NEW.priority % 3 + 3 * (needs_new_worker(NEW.host) OR EXISTS (
        SELECT FROM jobs WHERE crawl_id = 0 AND is_user_type(target_type) AND host = NEW.host))::integer;
    RETURN NEW;
END $$;
CREATE TRIGGER host_queues_reserve BEFORE INSERT OR UPDATE OF priority ON host_queues
    FOR EACH ROW WHEN (NEW.crawl_id = 0) EXECUTE FUNCTION host_queues_reserve();

-- An old worker makes a list's job of every source.
CREATE FUNCTION jobs_take_source_type() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.target_type := coalesce((SELECT target_type FROM sources WHERE id = NEW.source_id), NEW.target_type);
    RETURN NEW;
END $$;
CREATE TRIGGER jobs_take_source_type BEFORE INSERT ON jobs
    FOR EACH ROW WHEN (NEW.role = 'source' AND is_old_worker()) EXECUTE FUNCTION jobs_take_source_type();

-- The failures that are an old worker's, as it words them. A page's own text can only stand further in.
CREATE FUNCTION was_refused(message text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT message ~ '^((UPSTREAM_ERROR: )?unexpected|the database refused it:) RaiseError: upgrade this worker: '
$$;
CREATE FUNCTION named_unknown_type(message text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT message LIKE '`target_type`: % is not a target type; use page, list or product'
$$;

-- A job that was refused neither waits nor spends an attempt. Its host is reserved when the turn ends.
CREATE FUNCTION jobs_undo_postponement() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN OLD;
END $$;
CREATE TRIGGER jobs_undo_postponement BEFORE UPDATE OF last_error ON jobs
    FOR EACH ROW WHEN (NEW.crawl_id = 0 AND was_refused(NEW.last_error)) EXECUTE FUNCTION jobs_undo_postponement();

-- New workers take these dead letters back.
ALTER TABLE failures ADD leased_until timestamptz NOT NULL DEFAULT '-infinity';
CREATE INDEX failures_of_old_workers ON failures (failed_at) WHERE was_refused(message) OR named_unknown_type(message);
