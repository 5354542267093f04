"""All SQL, the rule resolver and the private PostgreSQL."""
