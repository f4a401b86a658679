"""Joins the Ray cluster that a master names, or says quickly why it can't."""

from __future__ import annotations

import logging
import os
import re
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pyrite.engine import config
from pyrite.engine.ray import local_cluster
from pyrite.engine.scratch import Scratch
from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException

_CLIENT_PORT = 10001
_PROBE_SECONDS = 4
_ATTEMPTS = 6
_DISCONNECT_SECONDS = 3


class Connection:
    def __init__(self, master: str, scratch: Scratch, settings: Mapping[str, str]) -> None:
        self.local: local_cluster.LocalCluster | None = None
        self.node_memory: int | None = None
        """The budget of a node, if the master gives it."""
        self.scratch_parent = config.LOCAL_DIR.find(settings)
        self._undo = ExitStack()
        try:
            if master.startswith("local-cluster"):
                self._start_local(master, scratch)
            else:
                self._join(master)
        except BaseException:
            self.close()
            scratch.close()
            raise

    def close(self) -> None:
        self._undo.close()

    def _start_local(self, master: str, scratch: Scratch) -> None:
        match = re.fullmatch(r"local-cluster\[([1-9]\d*),([1-9]\d*),([1-9]\d*)\]", master.replace(" ", ""))
        if match is None:
            raise IllegalArgumentException(f"The master {master!r} is not local-cluster[nodes,cores,megabytes].")
        nodes, cores, megabytes = map(int, match.groups())
        self.local = local_cluster.LocalCluster(nodes, cores, scratch)
        self._undo.callback(self.local.close)
        self.node_memory = megabytes << 20
        self.scratch_parent = self.scratch_parent or self.local.folder
        import ray
        from ray._private import ray_constants

        self._set_variables({**local_cluster.variables(), "RAY_TMPDIR": self.local.folder})
        # Ray read its variable on import. Left on, the driver would listen on the machine's outer address.
        self._replace(ray_constants, "ENABLE_RAY_CLUSTER", False)
        # Under `uv run`, Ray would upload the current folder and build a second environment for the nodes.
        self._replace(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)
        if ray.is_initialized():
            raise SparkRuntimeException("This program is connected to a Ray cluster already. Use the master `ray`.")
        self._init(self.local.wait(), _node_ip_address="127.0.0.1")

    def _join(self, master: str) -> None:
        import ray

        if master != "ray":
            if ray.is_initialized():
                raise SparkRuntimeException("This program is connected to a Ray cluster already. Use the master `ray`.")
            self._init(_probed(master))
        elif not ray.is_initialized():
            address = os.environ.get("RAY_ADDRESS") or "auto"
            if re.fullmatch(r"(ray://)?[^/]+:\d+", address):
                address = _probed("ray://" + address.removeprefix("ray://"))
            self._init(address)

    def _init(self, address: str, **options: Any) -> None:
        import ray
        from ray._private import worker
        from ray._private.authentication_test_utils import reset_auth_token_state

        def to_standard_error(data: Any, ignore_prefix: bool) -> None:
            worker.print_worker_logs(data, sys.stderr, ignore_prefix)

        # Ray would put its notices in the program's output, and leave out tasks' lines that look like earlier ones.
        self._replace(worker, "print_to_stdstream", to_standard_error)
        warnings.filterwarnings("ignore", "More than 10MB of messages")  # Ray Client's advice is for its own API.
        if address.startswith("ray://"):
            self._bound_disconnecting()
        reset_auth_token_state()  # Ray remembers the token of an earlier connection.
        self._undo.callback(ray.shutdown)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with _own_handler_kept():
                    ray.init(address, logging_level=logging.ERROR, **options)
                return
            except Exception as error:
                # The head starts a process for each client, which now and then dies at once.
                if not attempts_left or "Initialization failure from server" not in str(error):
                    raise _refusal(address, error) from None

    def _bound_disconnecting(self) -> None:
        """Ray Client waits for the server to end its streams, which now and then takes more than half a minute."""
        from ray.util.client.worker import Worker

        close = Worker.close

        def close_soon(worker: Any) -> None:
            channel = worker.channel
            cutting = threading.Timer(_DISCONNECT_SECONDS, lambda: channel and channel.close())
            cutting.daemon = True
            with suppress(RuntimeError):  # No thread starts once the interpreter is ending.
                cutting.start()
            try:
                close(worker)
            finally:
                cutting.cancel()

        self._replace(Worker, "close", close_soon)

    def _replace(self, module: object, name: str, value: object) -> None:
        self._undo.callback(setattr, module, name, getattr(module, name))
        setattr(module, name, value)

    def _set_variables(self, variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            if name in os.environ:
                self._undo.callback(os.environ.__setitem__, name, os.environ[name])
            else:
                self._undo.callback(os.environ.pop, name, None)
            os.environ[name] = value


@contextmanager
def _own_handler_kept() -> Iterator[None]:
    """Ray takes over SIGTERM, which would keep a program from stopping in its own way."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _probed(master: str) -> str:
    """The address for `ray.init`: of Ray Client, or of the cluster's control service, whichever is at the port.

    Left to itself, Ray would try a wrong one for minutes.
    """
    import grpc

    match = re.fullmatch(r"ray://([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?/?", master)
    if match is None or int(match[2] or 0) > 65535:
        raise IllegalArgumentException(f"The master {master!r} is not ray://host:port.")
    host, port = match[1], int(match[2] or _CLIENT_PORT)
    target = f"{host}:{port}"
    try:
        socket.create_connection((host.strip("[]"), port), _PROBE_SECONDS).close()
    except OSError as error:
        raise _wrong_address(target, f"nothing answers there ({error})") from None
    if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
        return target if port != _CLIENT_PORT else f"ray://{target}"
    methods = {f"ray://{target}": "RayletDriver/ClusterInfo", target: "NodeInfoGcsService/GetClusterId"}
    with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
        for address, method in methods.items():
            try:
                channel.unary_unary(f"/ray.rpc.{method}")(b"", timeout=_PROBE_SECONDS)
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.UNIMPLEMENTED:
                    continue
                if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                    break
            return address
    raise _wrong_address(target, "what answers there is neither Ray's client server nor its control service")


def _wrong_address(target: str, why: str) -> SparkRuntimeException:
    return SparkRuntimeException(f"There is no Ray cluster at the address {target}: {why}.", "CLUSTER_ADDRESS")


def _refusal(address: str, error: Exception) -> SparkRuntimeException:
    text = str(error).strip()
    words = f"{type(error).__name__} {text}".replace(address.removeprefix("ray://"), "").lower()
    if "auth" in words:
        message = (
            f"The Ray cluster at {address} refused the token. Set RAY_AUTH_MODE=token, and RAY_AUTH_TOKEN or "
            "RAY_AUTH_TOKEN_PATH to the cluster's token."
        )
        return SparkRuntimeException(message, "CLUSTER_TOKEN")
    if "version" in words:
        message = f"The Ray cluster at {address} runs another version of Ray or Python. {text}"
        return SparkRuntimeException(message, "CLUSTER_VERSION")
    return _wrong_address(address, text.rstrip("."))
