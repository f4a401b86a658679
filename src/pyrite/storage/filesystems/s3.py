"""S3 and stores like it, with the settings of Hadoop's S3A."""

from __future__ import annotations

import os
import re
from typing import Any

from pyrite.model.errors import IllegalArgumentException, not_implemented
from pyrite.storage.filesystems.remote import Remote, renamed
from pyrite.storage.filesystems.settings import HadoopSettings

# The credential providers that the AWS SDK's own chain stands in for.
_OF_THE_CHAIN = re.compile("Default|Profile|Instance|Container|WebIdentity|SystemPropert|Process")
_OLD_NAMES = {"access.key": "awsAccessKeyId", "secret.key": "awsSecretAccessKey"}
_VARIABLES = {
    "access_key": "AWS_ACCESS_KEY_ID",
    "secret_key": "AWS_SECRET_ACCESS_KEY",
    "session_token": "AWS_SESSION_TOKEN",
}
_DELTA_NAMES = _VARIABLES | {
    "endpoint_override": "AWS_ENDPOINT_URL",
    "region": "AWS_REGION",
    "anonymous": "AWS_SKIP_SIGNATURE",
    "role_arn": "AWS_IAM_ROLE_ARN",
}
# Without it, deltalake asks the AWS SDK's chain only if there is no endpoint.
_USES_CHAIN = "AWS_FORCE_CREDENTIAL_LOAD"


class _BucketSettings:
    def __init__(self, settings: HadoopSettings, bucket: str) -> None:
        self._settings = settings
        self._prefixes = (f"fs.s3a.bucket.{bucket}.", "fs.s3a.", "fs.s3n.", "fs.s3.")

    def find(self, *names: str) -> str | None:
        return self._settings.find(*[prefix + name for prefix in self._prefixes for name in names])

    def says(self, name: str, word: str) -> bool:
        return (self.find(name) or "").lower() == word


class S3(Remote):
    def configure(self, settings: HadoopSettings) -> dict[str, Any]:
        if "@" in self.authority:
            raise IllegalArgumentException("An S3 URL can't hold keys. Set fs.s3a.access.key and fs.s3a.secret.key.")
        own = _BucketSettings(settings, self.authority)
        self._encryption = own.find("encryption.algorithm", "server-side-encryption-algorithm")
        if self._encryption and self._encryption.upper().startswith("CSE"):
            raise not_implemented(f"the S3 encryption {self._encryption}")
        arguments = _endpoint(own) | _credentials(own, own.find("aws.credentials.provider"))
        if acl := own.find("acl.default"):
            # Hadoop spells bucket-owner-full-control as BucketOwnerFullControl.
            arguments["default_metadata"] = {"ACL": re.sub(r"(?<=[a-z])(?=[A-Z])", "-", acl).lower()}
        if host := own.find("proxy.host"):
            proxy = {"scheme": "http", "host": host, "port": int(own.find("proxy.port") or 80)}
            login = {name: value for name in ("username", "password") if (value := own.find(f"proxy.{name}"))}
            arguments["proxy_options"] = proxy | login
        return arguments

    def connect(self) -> Any:
        from pyarrow import fs

        region = self.arguments.get("region") or fs.resolve_s3_region(self.authority)
        retries = fs.AwsStandardS3RetryStrategy(max_attempts=5)
        tuning = {"allow_delayed_open": True, "connect_timeout": 5, "request_timeout": 60, "retry_strategy": retries}
        return fs.S3FileSystem(**self.arguments | {"region": region}, **tuning)

    def _upload(self, file: Any, path: str) -> None:
        # S3 gives every object AES256. The client can't ask for more, and less must not be written silently.
        if self._encryption and self._encryption.upper() not in ("AES256", "SSE-S3"):
            raise not_implemented(f"writing with the S3 encryption {self._encryption}. Make it the bucket's default")
        super()._upload(file, path)

    def client_url(self, path: str) -> str:
        return "s3" + path[len(self.scheme) :]

    def delta_options(self) -> dict[str, str]:
        with self.calling(self.url) as (client, _):
            region = {"region": client.region}  # deltalake and obstore don't look up a bucket's own.
        options = renamed(self.arguments | region, _DELTA_NAMES)
        if self.arguments.get("endpoint_override", "").startswith("http:"):
            options["AWS_ALLOW_HTTP"] = "true"
        if not self.arguments.keys() & {"access_key", "anonymous"}:
            options[_USES_CHAIN] = "true"
        return options

    def obstore_arguments(self) -> dict[str, Any]:
        """obstore reads no profiles and assumes no roles, so boto3 does that for it."""
        arguments = super().obstore_arguments()
        if not arguments["config"].pop(_USES_CHAIN.lower(), None):
            return arguments
        import boto3
        from obstore.auth.boto3 import Boto3CredentialProvider, StsCredentialProvider

        session = boto3.Session(region_name=arguments["config"]["aws_region"])
        if role := arguments["config"].pop("aws_iam_role_arn", None):
            names = {"session_name": "RoleSessionName", "external_id": "ExternalId"}
            request = {"RoleArn": role, "RoleSessionName": "pyrite"} | renamed(self.arguments, names)
            return arguments | {"credential_provider": StsCredentialProvider(session, **request)}
        return arguments | {"credential_provider": Boto3CredentialProvider(session)}


def _endpoint(settings: _BucketSettings) -> dict[str, Any]:
    endpoint = settings.find("endpoint") or os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL")
    region = settings.find("endpoint.region")
    if not endpoint or re.fullmatch(r"(https://)?s3\.amazonaws\.com/?", endpoint):
        return {"region": region}
    if "://" not in endpoint:
        endpoint = f"{'http' if settings.says('connection.ssl.enabled', 'false') else 'https'}://{endpoint}"
    of_endpoint = re.search(r"[.-]([a-z]{2}(-[a-z]+)+-\d)\.(vpce\.)?amazonaws\.com", endpoint)
    default = of_endpoint[1] if of_endpoint else os.getenv("AWS_REGION", "us-east-1")
    is_address = re.search(r"://[\d.]+(:|/|$)", endpoint)
    is_virtual = settings.says("path.style.access", "false") and not is_address
    return {
        "endpoint_override": endpoint.rstrip("/"),
        "region": region or default,
        "force_virtual_addressing": is_virtual or None,
    }


def _credentials(settings: _BucketSettings, providers: str | None) -> dict[str, Any]:
    """Those of the first provider that has any. With none, the client asks the AWS SDK's chain."""
    keys = {name.replace(".", "_"): settings.find(name, old) for name, old in _OLD_NAMES.items()}
    if any(keys.values()) and not all(keys.values()):
        raise IllegalArgumentException("Set both fs.s3a.access.key and fs.s3a.secret.key, or neither.")
    for provider in (providers or "Temporary,Default").split(","):
        name = provider.strip().rpartition(".")[2]
        if name.startswith("Anonymous"):
            return {"anonymous": True}
        if name.startswith("AssumedRole"):
            return _assumed_role(settings)
        if _OF_THE_CHAIN.search(name):
            return {}
        if name.startswith("Environment"):
            found = {argument: os.getenv(variable) for argument, variable in _VARIABLES.items()}
        elif name.startswith(("Simple", "Basic", "Temporary")):
            found = keys | {"session_token": settings.find("session.token")}
        else:
            raise not_implemented(f"the credential provider {provider.strip()}")
        if found["access_key"]:
            return found
    raise IllegalArgumentException(f"No S3 credentials were found by {providers}.")


def _assumed_role(settings: _BucketSettings) -> dict[str, Any]:
    if settings.find("access.key") or settings.find("assumed.role.policy"):
        raise not_implemented("assuming a role with a policy, or with the keys of fs.s3a.access.key")
    if not (role := settings.find("assumed.role.arn")):
        raise IllegalArgumentException("Set fs.s3a.assumed.role.arn to the role to assume.")
    names = {"session_name": "assumed.role.session.name", "external_id": "assumed.role.external.id"}
    return {"role_arn": role} | {argument: settings.find(name) for argument, name in names.items()}
