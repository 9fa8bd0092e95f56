"""A tool server for hash.proto. Start it with `python hash_server.py [HOST:PORT]`."""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc
from dotenv import load_dotenv

# grpc looks for hash.proto on the module path. In a clone, tools_app is two folders up.
HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parent.parent)]

from tools_app.interceptor import RequireToken  # noqa: E402

messages, services = grpc.protos_and_services("hash.proto")


class Hash:
    def Sha256(self, request: Any, context: grpc.ServicerContext) -> Any:
        return digest("sha256", request.input)

    def Md5(self, request: Any, context: grpc.ServicerContext) -> Any:
        return digest("md5", request.input)


def digest(algorithm: str, text: str) -> Any:
    value = hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest()
    return messages.HashResponse(hash=value, algorithm=algorithm)


def main(address: str = "127.0.0.1:50051") -> None:
    load_dotenv(Path(os.environ.get("COPILOT_LD_HOME", "."), ".env"), encoding="utf-8-sig")
    try:
        guard = RequireToken(os.environ.get("COPILOT_LD_SERVICE_SECRET", "").strip())
        # By default grpc shares a port that is in use, and calls then reach either server.
        options = [("grpc.so_reuseport", 0)]
        server = grpc.server(ThreadPoolExecutor(), interceptors=[guard], options=options)
        port = server.add_insecure_port(address)
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))
    services.add_HashServicer_to_server(Hash(), server)
    server.start()
    print(f"Hash server listening on {address.rpartition(':')[0]}:{port}", flush=True)
    with suppress(KeyboardInterrupt):
        server.wait_for_termination()


if __name__ == "__main__":
    main(*sys.argv[1:2])
