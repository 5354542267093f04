-- Loses: walls WHERE accepted
-- Loses: site_settings WHERE settings->>'inherit' = 'true'
DROP INDEX records_with_session;
DROP FUNCTION without_session;
DROP TABLE visits, walls, page_marks;
ALTER TABLE jobs DROP visit;
ALTER TABLE raw_pages DROP asked_url, DROP moved;
DROP TABLE session_key, ended_sessions;
ALTER TABLE sources DROP leads_to;
DROP INDEX jobs_retrying;
