-- Loses: raw_pages WHERE segment_id IS NOT NULL
DROP TRIGGER withhold_segments ON parked_pages;
DROP TRIGGER withhold_segments ON generations;
DROP TRIGGER raw_pages_deleted ON raw_pages;
DROP FUNCTION withhold_segments, raw_pages_deleted;
DELETE FROM raw_pages WHERE segment_id IS NOT NULL;
ALTER TABLE raw_pages DROP segment_id, DROP segment_offset, DROP segment_length, DROP segment_coding;
DROP TABLE raw_segments;
DROP INDEX failures_of_segments;
DROP FUNCTION met_a_segment;
ALTER TABLE llm_replies DROP host;
