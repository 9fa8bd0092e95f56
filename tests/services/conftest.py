from tests.support.services import chroma, postgres, redis, s3

__all__ = ["chroma", "postgres", "redis", "s3"]
