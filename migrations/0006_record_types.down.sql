-- Loses: parsing_rules WHERE is_user_type(target_type)
-- Loses: sources WHERE target_type <> 'list'
-- Loses: record_types
-- Loses: examples
-- Loses: records WHERE is_user_type(target_type)
-- Loses: raw_pages WHERE is_user_type(target_type)
-- Loses: parked_pages WHERE is_user_type(target_type)
-- Loses: jobs WHERE is_user_type(target_type)

CREATE OR REPLACE FUNCTION host_patterns(host text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT host || ARRAY(
        SELECT '*.' || array_to_string(labels[start:], '.')
        FROM string_to_array(host, '.') labels, generate_series(2, cardinality(labels)) start)
$$;
CREATE OR REPLACE FUNCTION rules_stamp(host text) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT coalesce(bit_xor(hashtextextended(id || ' ' || extract(epoch FROM updated_at), 0)), 0)
    FROM parsing_rules WHERE enabled AND host_pattern = ANY (host_patterns(host))
$$;

DROP INDEX failures_of_old_workers, jobs_of_user_types, parsing_rules_with_new_keys;
ALTER TABLE failures DROP leased_until;
DROP FUNCTION records_protect, withhold_lease, host_queues_reserve, jobs_take_source_type, jobs_undo_postponement CASCADE;
DROP FUNCTION was_refused, named_unknown_type, refuse_old_worker, needs_new_worker, uses_new_keys, is_old_worker;
UPDATE host_queues SET priority = priority - 3 WHERE priority >= 3;

DELETE FROM parsing_rules WHERE is_user_type(target_type);
DELETE FROM jobs WHERE is_user_type(target_type) OR source_id IN (SELECT id FROM sources WHERE target_type <> 'list');
DELETE FROM sources WHERE target_type <> 'list';
DELETE FROM records WHERE is_user_type(target_type);
DELETE FROM parked_pages WHERE is_user_type(target_type);
DELETE FROM raw_pages WHERE is_user_type(target_type);
DELETE FROM generations WHERE is_user_type(target_type);

DROP FUNCTION require_known_type, record_types_tidy, record_types_changed CASCADE;
DROP FUNCTION rules_fingerprint, covering_patterns, is_user_type;
DROP TABLE examples, record_type_changes, record_types;
ALTER TABLE sources DROP target_type;
ALTER TABLE parsing_rules ADD CONSTRAINT parsing_rules_target_type_check
    CHECK (target_type IN ('page', 'list', 'product'));
