"""Kafka and the PostgreSQL queue behind one interface."""
