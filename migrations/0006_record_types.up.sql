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

-- No generator can write a rule of a user's type. The row notes the need, under a lease that never ends.
CREATE FUNCTION generations_hold_back() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.leased_until := 'infinity';
    RETURN NEW;
END $$;
CREATE TRIGGER generations_hold_back BEFORE INSERT ON generations
    FOR EACH ROW WHEN (is_user_type(NEW.target_type)) EXECUTE FUNCTION generations_hold_back();
