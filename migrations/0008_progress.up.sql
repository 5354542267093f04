-- What each worker has finished, by queue, and which stages it finds stalled. Older workers leave both null.
ALTER TABLE workers ADD moves jsonb, ADD stalls jsonb;

-- Each topic is relayed by itself, however long another's backlog is.
CREATE INDEX outbox_by_topic ON outbox (topic, id);
