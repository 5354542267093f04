-- Loses: record_versions
-- Loses: records WHERE gone_at IS NOT NULL
DROP TRIGGER records_keep_version ON records;
DROP FUNCTION records_keep_version, keep_versions, record_as_of;
DROP TABLE record_versions;
ALTER TABLE records DROP gone_at, DROP first_fetched_at;
