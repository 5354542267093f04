"""The bus as a PostgreSQL table."""
