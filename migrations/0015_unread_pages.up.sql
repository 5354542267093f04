-- Pages that a busy worker stored without reading them. Workers of schema 5 leave them to newer ones.
CREATE TABLE unread_pages (
    page_id      text COLLATE "C" PRIMARY KEY,  -- It sorts by the time of arrival.
    host         text NOT NULL,
    envelope     bytea,  -- Its message without the body, for a dead letter to quote.
    leased_until timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX unread_pages_by_host ON unread_pages (host, page_id);
