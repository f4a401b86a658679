"""Azure Blob Storage and Data Lake Storage, with the settings of Hadoop's ABFS and WASB."""

from __future__ import annotations

from itertools import compress
from typing import Any

from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException, not_implemented
from pyrite.storage.filesystems.base import Entry, FileSystem
from pyrite.storage.filesystems.remote import Remote, renamed
from pyrite.storage.filesystems.settings import HadoopSettings

_CREDENTIALS = ("account_name", "account_key", "sas_token", "client_id", "client_secret", "tenant_id")
_ENDPOINTS = ("blob_storage_authority", "blob_storage_scheme", "dfs_storage_authority", "dfs_storage_scheme")
_PUBLIC_CLOUD = "core.windows.net"


class Azure(Remote):
    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        self.root, _, host = self.authority.partition("@")
        if not host:
            example = f"{self.scheme}://container@account.dfs.{_PUBLIC_CLOUD}/path"
            raise IllegalArgumentException(f"{self.url} names no account. Write it as {example}.")
        account, _, rest = host.partition(".")
        cloud = rest.partition(".")[2] or _PUBLIC_CLOUD
        hosts = [host, f"{account}.dfs.{cloud}", f"{account}.blob.{cloud}"]
        credentials = _credentials(settings, self.root, hosts)
        return {"account_name": account} | credentials | _endpoints(settings, cloud)

    def connect(self) -> Any:
        from pyarrow.fs import AzureFileSystem

        return AzureFileSystem(**self.arguments)

    def _marks_folder(self, entry: Entry) -> bool:
        """Hadoop's WASB stores a folder as an empty blob of its name. The client tells only by not opening it."""
        if entry.size or entry.is_folder:
            return False
        try:
            self.handle(entry.path)
        except FileNotFoundError:
            return False
        except SparkRuntimeException as error:
            if "Not a regular file" not in str(error):
                raise
            return True
        return False

    def stat(self, path: str) -> Entry | None:
        entry = super().stat(path)
        return entry._replace(is_folder=True) if entry and self._marks_folder(entry) else entry

    def _select(self, folder: str, recursive: bool = False, allow_not_found: bool = True) -> list[Entry]:
        entries = super()._select(folder, recursive, allow_not_found)
        # A folder that holds anything is listed as a folder too.
        folders = {entry.path for entry in entries if entry.is_folder}
        entries = [entry for entry in entries if entry.is_folder or entry.size or entry.path not in folders]
        empty = [entry for entry in entries if not (entry.is_folder or entry.size or entry.path.endswith("/_SUCCESS"))]
        markers = set(compress(empty, self.each(self._marks_folder, empty)))
        return [entry._replace(is_folder=True) if entry in markers else entry for entry in entries]

    def make_folder(self, path: str) -> None:
        if not self.is_folder(path):
            super().make_folder(path)

    def delete(self, path: str) -> None:
        """A folder's marker goes first, or the client would take the folder for a file."""
        if (entry := super().stat(path)) and not entry.is_folder:
            self.delete_file(path)
            if entry.size:
                return
        if self.is_folder(path):
            super().delete(path)

    def write_whole(self, path: str, data: bytes) -> None:
        """By way of a copy, since the client empties a blob when it opens it."""
        FileSystem.write_whole(self, path, data)

    def client_url(self, path: str) -> str:
        return "abfss" + self.url[len(self.scheme) :].replace(".blob.", ".dfs.") + path[len(self.url) :]

    def delta_options(self) -> dict[str, str]:
        options = renamed(self.arguments, {name: f"azure_storage_{name}" for name in _CREDENTIALS})
        if authority := self.arguments.get("blob_storage_authority"):
            account, scheme = self.arguments["account_name"], self.arguments["blob_storage_scheme"]
            place = account + authority if authority.startswith(".") else f"{authority}/{account}"
            options |= {"azure_storage_endpoint": f"{scheme}://{place}", "allow_http": str(scheme == "http").lower()}
        return options


def _endpoints(settings: HadoopSettings, cloud: str) -> dict[str, Any]:
    endpoint = settings.find("fs.azure.abfs.endpoint")
    if not endpoint and cloud == _PUBLIC_CLOUD:
        return {}
    scheme, _, authority = (endpoint or "").rstrip("/").rpartition("://")
    scheme = scheme or ("http" if settings.find("fs.azure.always.use.https") == "false" else "https")
    values = (authority or f".blob.{cloud}", scheme, authority or f".dfs.{cloud}", scheme)
    return dict(zip(_ENDPOINTS, values, strict=True))


def _credentials(settings: HadoopSettings, container: str, hosts: list[str]) -> dict[str, Any]:
    """With none, the client asks Azure's default chain."""

    def find(name: str) -> str | None:
        return settings.find(*[f"fs.azure.{name}.{host}" for host in hosts], f"fs.azure.{name}")

    kind = (find("account.auth.type") or "").lower()
    if kind == "oauth":
        return _oauth(find("account.oauth.provider.type") or "ClientCreds", find)
    if kind not in ("", "sharedkey", "sas"):
        raise not_implemented(f"fs.azure.account.auth.type={kind}")
    if kind != "sas" and (key := find("account.key")):
        return {"account_key": key}
    if token := find(f"sas.{container}") or find(f"sas.fixed.token.{container}") or find("sas.fixed.token"):
        return {"sas_token": "?" + token.removeprefix("?")}
    if kind:
        needed = "fs.azure.sas.fixed.token" if kind == "sas" else "fs.azure.account.key"
        raise IllegalArgumentException(f"Set {needed}.{hosts[0]}.")
    return {}


def _oauth(provider: str, find: Any) -> dict[str, Any]:
    client = find("account.oauth2.client.id")
    if "Msi" in provider:
        return {"client_id": client}
    if "WorkloadIdentity" in provider:
        return {}
    if "ClientCreds" not in provider:
        raise not_implemented(f"the token provider {provider}")
    # The endpoint is https://<login host>/<tenant>/oauth2/token.
    endpoint = (find("account.oauth2.client.endpoint") or "").split("/")
    secret = find("account.oauth2.client.secret")
    if not (client and secret and len(endpoint) > 3):
        raise IllegalArgumentException("OAuth needs fs.azure.account.oauth2.client.id, .secret and .endpoint.")
    return {"client_id": client, "client_secret": secret, "tenant_id": endpoint[3]}
