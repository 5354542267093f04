-- The webhooks that are on: 'records' and 'alerts'. Triggers fill their queue, so no message is missed
-- because it came from an older worker, or from a command that was run without the webhook's settings.
CREATE TABLE webhooks (
    topic   text PRIMARY KEY,
    seen_at timestamptz NOT NULL DEFAULT now()  -- When a process that has its URL last said so.
);

-- Not in the outbox, because an older worker relays every row of that to the bus.
CREATE TABLE webhook_messages (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook_id   uuid NOT NULL DEFAULT gen_random_uuid(),
    topic        text NOT NULL,
    host         text NOT NULL,
    record_id    text COLLATE "C",
    queued_at    timestamptz NOT NULL DEFAULT now(),
    due_at       timestamptz DEFAULT now(),  -- Null once it is set aside.
    attempts     integer NOT NULL DEFAULT 0,
    failed_at    timestamptz,
    last_error   text,
    body         bytea NOT NULL
);
CREATE INDEX webhook_messages_due ON webhook_messages (topic, due_at, id);
CREATE INDEX webhook_messages_by_age ON webhook_messages (queued_at);
CREATE INDEX webhook_messages_by_record ON webhook_messages (record_id, id);
CREATE INDEX webhook_messages_failed ON webhook_messages (topic, failed_at) WHERE failed_at IS NOT NULL;
DO $$ BEGIN
    ALTER TABLE webhook_messages ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

CREATE FUNCTION outbox_to_webhook() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM webhooks WHERE topic = 'records') THEN
        INSERT INTO webhook_messages (topic, host, record_id, body)
        SELECT 'records', o.key, o.record_id, coalesce(o.message, convert_to(r.data::text, 'UTF8'))
        FROM added o, LATERAL (SELECT data FROM records WHERE id = o.record_id LIMIT 1) r
        WHERE o.topic = 'normalized' ORDER BY o.id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER outbox_to_webhook AFTER INSERT ON outbox REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION outbox_to_webhook();

-- `summary` is what a chat service shows, so it holds no text of a page's.
CREATE FUNCTION add_alert(event text, host text, summary text, details json) RETURNS void LANGUAGE sql AS $$
    INSERT INTO webhook_messages (topic, host, body)
    SELECT topic, $2, convert_to(
        json_build_object('type', $1, 'timestamp', now(), 'text', $3, 'data', $4)::text, 'UTF8')
    FROM webhooks WHERE topic = 'alerts'
$$;

CREATE FUNCTION proposal_to_webhook() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM add_alert(
        CASE WHEN NEW.enabled THEN 'rule.auto_enabled' ELSE 'rule.proposed' END, NEW.host_pattern,
        format('Rule %s for %s %s.', NEW.id, NEW.host_pattern,
               CASE WHEN NEW.enabled THEN 'was enabled automatically' ELSE 'is proposed, and awaits review' END),
        json_build_object('rule_id', NEW.id, 'host', NEW.host_pattern, 'target_type', NEW.target_type,
                          'version', NEW.version, 'source_name', NEW.source_name));
    RETURN NULL;
END $$;
-- The generator acts under its rule's source name, which tells its rules from imported copies of them.
CREATE TRIGGER proposal_to_webhook AFTER INSERT ON parsing_rules FOR EACH ROW
    WHEN (NEW.source_name = current_setting('issuetracker.actor', true)) EXECUTE FUNCTION proposal_to_webhook();

CREATE FUNCTION alarm_to_webhook() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM add_alert(
        'rule.drifted', NEW.host, format('Rule %s has drifted on %s.', NEW.rule_id, NEW.host),
        json_build_object('rule_id', NEW.rule_id, 'host', NEW.host, 'alarm', NEW.alarm));
    RETURN NULL;
END $$;
CREATE TRIGGER alarm_to_webhook AFTER UPDATE OF alarm ON rule_health FOR EACH ROW
    WHEN (OLD.alarm IS NULL AND NEW.alarm IS NOT NULL) EXECUTE FUNCTION alarm_to_webhook();
