DROP FUNCTION rule_is_current;
DROP TABLE rule_samples, failures, parked_pages, outbox, records, raw_pages;
