from tests.support.tool_servers import hash_server

__all__ = ["hash_server"]
