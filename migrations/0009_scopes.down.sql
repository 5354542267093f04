-- Loses: sources WHERE scope IS NOT NULL
CREATE OR REPLACE FUNCTION host_queues_reserve() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.priority := NEW.priority % 3 + 3 * (needs_new_worker(NEW.host) OR EXISTS (
        SELECT FROM jobs WHERE crawl_id = 0 AND is_user_type(target_type) AND host = NEW.host))::integer;
    RETURN NEW;
END $$;
DROP TRIGGER sources_withhold ON sources;
DROP TRIGGER sources_forget_links ON sources;
DROP FUNCTION sources_withhold, sources_forget_links;
DROP TABLE watched_items, walk_links;
-- Without their patterns, these would fetch what the user has left out.
DELETE FROM jobs WHERE crawl_id = 0 AND trail LIKE '{"scope":%';
DELETE FROM sources WHERE scope IS NOT NULL;
ALTER TABLE jobs DROP trail;
ALTER TABLE sources DROP scope, DROP detect, DROP misses, DROP gone_at;
