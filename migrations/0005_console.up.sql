-- What waited, by minute, for the console's chart.
CREATE TABLE backlog_history (
    minute timestamptz PRIMARY KEY,
    jobs   bigint NOT NULL,
    parked bigint NOT NULL,
    unread bigint NOT NULL  -- Messages on the bus.
);

-- A title's words, split alike in every locale. Japanese and Chinese have no spaces, so each of their
-- characters is a word. store/title_search.py splits a search by the same two classes.
CREATE FUNCTION title_words(title text) RETURNS tsvector LANGUAGE plpgsql IMMUTABLE STRICT COST 1000 AS $$
BEGIN
    RETURN array_to_tsvector(array_remove(string_to_array(lower(regexp_replace(title,
        '[\u0001-\u001f!-/:-@\u005b-`{-\u00bf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]|([\u3040-\u30ff\u3400-\u9fff])',
        ' \1 ', 'g')), ' '), ''));
END $$;
CREATE INDEX records_by_title ON records USING gin (title_words(title)) WITH (gin_pending_list_limit = 1024);

-- Articles, which are nearly all that is written, do not pay for this one.
CREATE INDEX records_by_rare_type ON records (target_type, updated_at) WHERE target_type <> 'page';
