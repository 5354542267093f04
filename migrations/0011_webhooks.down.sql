-- Loses: webhook_messages
DROP TRIGGER outbox_to_webhook ON outbox;
DROP TRIGGER proposal_to_webhook ON parsing_rules;
DROP TRIGGER alarm_to_webhook ON rule_health;
DROP FUNCTION outbox_to_webhook, proposal_to_webhook, alarm_to_webhook, add_alert;
DROP TABLE webhook_messages, webhooks;
