"""The private PostgreSQL that runs when there is no DATABASE_URL."""
