DROP FUNCTION queue_claim, queue_delete;
DROP TABLE queue_messages;
DROP FUNCTION queue_messages_notify();
