"""Django's PostgreSQL backend, which it finds by the name `base`."""
