"""The keyword and vector indexes. They follow the database and can be rebuilt from it."""
