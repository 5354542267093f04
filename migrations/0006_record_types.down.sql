-- Loses: parsing_rules WHERE is_user_type(target_type)
-- Loses: sources WHERE target_type <> 'list'
-- Loses: record_types
-- Loses: records WHERE is_user_type(target_type)
-- Loses: raw_pages WHERE is_user_type(target_type)
-- Loses: parked_pages WHERE is_user_type(target_type)
-- Loses: jobs WHERE is_user_type(target_type)
DELETE FROM parsing_rules WHERE is_user_type(target_type);
DELETE FROM jobs WHERE is_user_type(target_type) OR source_id IN (SELECT id FROM sources WHERE target_type <> 'list');
DELETE FROM sources WHERE target_type <> 'list';
DELETE FROM records WHERE is_user_type(target_type);
DELETE FROM parked_pages WHERE is_user_type(target_type);
DELETE FROM raw_pages WHERE is_user_type(target_type);
DELETE FROM generations WHERE is_user_type(target_type);

DROP FUNCTION generations_hold_back, require_known_type, record_types_tidy, record_types_changed CASCADE;
DROP FUNCTION rules_fingerprint, covering_patterns, is_user_type;
DROP TABLE record_type_changes, record_types;
ALTER TABLE sources DROP target_type;
ALTER TABLE parsing_rules ADD CONSTRAINT parsing_rules_target_type_check
    CHECK (target_type IN ('page', 'list', 'product'));
