DROP INDEX outbox_by_topic;
ALTER TABLE workers DROP moves, DROP stalls;
