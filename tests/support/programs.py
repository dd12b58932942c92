"""Real servers on free loopback ports, to be frozen, killed and restarted.

with mosquitto(tmp_path) as broker:
    broker.url, broker.port
    broker.freeze(); broker.thaw(); broker.kill(); broker.start()
"""

import contextlib
import getpass
import itertools
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path

from tests.support.needs import program

PATIENCE = 60  # seconds; only a failing test waits this long

_ports = itertools.cycle(random.SystemRandom().sample(range(15_000, 32_000), 5000))
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    """Below the ephemeral range, so that no connection takes it while its server is down."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_ports)))
            return port


def get_json(url):
    with _direct.open(url, timeout=PATIENCE) as response:
        return json.load(response)


class Server:
    """A process that listens on `port`. A restart keeps the port and the directory."""

    def __init__(self, command, port, url, directory, env=None):
        self.command = [str(part) for part in command]
        self.port = port
        self.url = url
        self.directory = directory
        self.env = env
        self.process = self.user = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return (self.directory / "output.log").read_text(errors="replace")

    def start(self):
        with (self.directory / "output.log").open("ab") as output:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.directory,
                env=self.env,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.check_ready()
            except OSError:
                time.sleep(0.02)
            else:
                return self
        self.kill()
        raise RuntimeError(f"{self.command[0]} did not start:\n{self.output}")

    def check_ready(self):
        socket.create_connection(("127.0.0.1", self.port), timeout=1).close()

    def freeze(self):
        """Connections stay open and new ones are accepted, but nothing is answered."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Shut down in good order, saving whatever the server persists."""
        self.process.terminate()
        self.thaw()
        self.process.wait(PATIENCE)

    def restart(self):
        self.kill()
        return self.start()


def _home(parent, name):
    return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=parent))


def certificates(directory):
    """Write ca.pem, and server.pem and client.pem with their keys, valid for 127.0.0.1."""
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path(directory / "ca.pem")
    for name in "server", "client":
        issued = authority.issue_cert("127.0.0.1")
        issued.private_key_and_cert_chain_pem.write_to_path(directory / f"{name}.pem")
    return directory / "ca.pem"


def mosquitto(parent, *, tls=False, login=None, settings=()):
    """`login` is (user, password). Sessions outlive `stop()`. With TLS, see `.ca_file`."""
    home, port = _home(parent, "mosquitto"), free_port()
    lines = [
        f"user {getpass.getuser()}",  # as root it would change to a user who cannot read `home`
        "persistence true",
        f"persistence_location {home}/",
        "max_queued_messages 0",
        f"listener {port} 127.0.0.1",
        f"allow_anonymous {'false' if login else 'true'}",
        *settings,
    ]
    ca_file = certificates(home) if tls else None
    if tls:
        lines += [f"cafile {ca_file}", f"certfile {home}/server.pem", f"keyfile {home}/server.pem"]
    if login:
        command = [program("mosquitto_passwd"), "-c", "-b", home / "passwords", *login]
        subprocess.run(command, check=True, capture_output=True)
        lines.append(f"password_file {home}/passwords")
    (home / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    url = _url("mqtts" if tls else "mqtt", login, port)
    server = Server([program("mosquitto"), "-c", "mosquitto.conf"], port, url, home)
    server.ca_file = ca_file
    return server


def redis(parent, *, tls=False, password=None, cluster=False):
    """Valkey or Redis, with nothing saved. A `cluster` is one node that holds every slot."""
    home, port = _home(parent, "redis"), free_port()
    command = [program("valkey-server", "redis-server"), "--bind", "127.0.0.1", "--save", ""]
    ca_file = certificates(home) if tls else None
    if tls:
        command += ["--port", 0, "--tls-port", port, "--tls-auth-clients", "no"]
        command += ["--tls-cert-file", "server.pem", "--tls-key-file", "server.pem"]
    else:
        command += ["--port", port]
    if password:
        command += ["--requirepass", password]
    if cluster:
        command += ["--cluster-enabled", "yes", "--cluster-port", free_port()]
        command += ["--cluster-announce-ip", "127.0.0.1"]
    url = _url("rediss" if tls else "redis", password and ("", password), port)
    server = (_Cluster if cluster else Server)(command, port, url, home)
    server.ca_file = ca_file
    return server


class _Cluster(Server):
    def check_ready(self):
        from redis import Redis, RedisError

        super().check_ready()
        options = {"ssl_ca_certs": str(self.ca_file)} if self.ca_file else {}
        try:
            with Redis.from_url(self.url, **options) as client:
                info = client.cluster("INFO")
                if not int(info["cluster_slots_assigned"]):
                    client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        except RedisError as error:
            raise OSError(error) from error
        if info["cluster_state"] != "ok":
            raise OSError("the cluster is forming")


class _Postgres(Server):
    """Its signals go to every process of the server, since each connection has its own."""

    def check_ready(self):
        import psycopg

        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError as error:
            raise OSError(error) from error

    def new_database(self, options=""):
        """The URL of an empty database."""
        import psycopg

        name = f"test_{next(_ports)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def freeze(self):
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def kill(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)  # its immediate shutdown
            self.thaw()
        self.process.wait(PATIENCE)

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)

    def _signal_all(self, number):
        pid = self.process.pid
        listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
        for each in (pid, *map(int, listed.stdout.split())):
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)


def postgres(*settings):
    """It refuses to run as root, so it then runs as the user nobody, in a home of its own."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = Path(program("initdb", *map(str, debian))).resolve()
    home, port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
    user = "nobody" if os.getuid() == 0 else None
    if user:
        shutil.chown(home, user)
    options = "--auth=trust", "--username=kaoiro", "--encoding=UTF8", "--no-locale", "--no-sync"
    subprocess.run([initdb, "data", *options], cwd=home, user=user, check=True, capture_output=True)
    command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
    command += [f"--{each}" for each in ("fsync=off", *settings)]
    server = _Postgres(command, port, f"postgresql://kaoiro@127.0.0.1:{port}/postgres", home)
    server.user = user
    return server


def _url(scheme, login, port):
    quoted = ":".join(urllib.parse.quote(part, safe="") for part in login) + "@" if login else ""
    return f"{scheme}://{quoted}127.0.0.1:{port}"


class Prometheus(Server):
    def check_ready(self):
        _direct.open(f"{self.url}/-/ready", timeout=5).close()

    def query(self, expression, at=None):
        """An instant query's result, as a list of (labels, value)."""
        arguments = {"query": expression} | ({"time": at} if at else {})
        data = get_json(f"{self.url}/api/v1/query?{urllib.parse.urlencode(arguments)}")["data"]
        return [(series["metric"], float(series["value"][1])) for series in data["result"]]

    def until(self, expression):
        """Wait for a query such as `sum(up) == 2` to return something, and return that."""
        deadline = time.monotonic() + PATIENCE
        while not (result := self.query(expression)):
            assert time.monotonic() < deadline, f"never true: {expression}"
            time.sleep(0.1)
        return result


def prometheus(parent, ports, *, rule_files=(), interval="250ms"):
    """Scrapes /metrics on these loopback ports as the job `kaoiro`, from about 5 s after start."""
    home, port = _home(parent, "prometheus"), free_port()
    targets = [f"127.0.0.1:{target}" for target in ports]
    config = {
        "global": {"scrape_interval": interval, "evaluation_interval": "1s"},
        "rule_files": [str(path) for path in rule_files],
        "scrape_configs": [{"job_name": "kaoiro", "static_configs": [{"targets": targets}]}],
    }
    (home / "prometheus.yml").write_text(json.dumps(config))
    command = [
        program("prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    return Prometheus(command, port, f"http://127.0.0.1:{port}", home)
