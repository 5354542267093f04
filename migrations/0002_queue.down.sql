DROP TABLE queue_messages;
DROP FUNCTION queue_messages_notify();
