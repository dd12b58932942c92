"""A real Phoenix server on loopback. The program `phoenix` is in a venv of its own."""

import contextlib
from pathlib import Path

from tests.support.needs import program
from tests.support.programs import PATIENCE, Server, free_port, get_json
from tests.support.servers import environment, eventually

# Phoenix opens its gRPC port on every interface, and has no setting for that. We need only HTTP.
_WITHOUT_GRPC = """
from phoenix.server.grpc_server import GrpcServer
async def stay_closed(self): pass
GrpcServer.__aenter__ = stay_closed
from phoenix.server.main import main
main()
"""


class Phoenix(Server):
    def check_ready(self):
        # On a busy machine, its imports and migrations take longer than other servers are given.
        eventually(lambda: self.process.poll() is not None or self._listens(), 5 * PATIENCE)
        self.get("/v1/projects")

    def _listens(self):
        with contextlib.suppress(OSError):
            super().check_ready()
            return True
        return False

    def get(self, path):
        return get_json(self.url + path)["data"]


def phoenix(home):
    python, port = Path(program("phoenix")).resolve().with_name("python"), free_port()
    settings = {
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "WORKING_DIR": str(home),
        "TELEMETRY_ENABLED": "false",
        "ALLOW_EXTERNAL_RESOURCES": "false",
        "DISABLE_AGENT_ASSISTANT": "true",
        "ENABLE_MCP_SERVER": "false",
        "ALLOWED_SANDBOX_PROVIDERS": "NONE",
    }
    variables = {name: value for name, value in environment().items() if "PHOENIX" not in name}
    variables |= {f"PHOENIX_{name}": value for name, value in settings.items()}
    command = [python, "-c", _WITHOUT_GRPC, "serve"]
    return Phoenix(command, port, f"http://127.0.0.1:{port}", home, variables)
