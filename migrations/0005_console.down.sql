DROP INDEX records_by_title, records_by_rare_type;
DROP FUNCTION title_words;
DROP TABLE backlog_history;
