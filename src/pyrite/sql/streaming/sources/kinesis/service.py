"""The calls to Kinesis."""

from __future__ import annotations

import time
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from pyrite.storage.options import Options
from pyrite.storage.stores.aws import outwait_throttling

Record = dict[str, Any]

_CLIENT_OPTIONS = {
    "region_name": ("region",),
    "aws_access_key_id": ("awsAccessKey", "accessKey"),
    "aws_secret_access_key": ("awsSecretKey", "secretKey"),
    "aws_session_token": ("awsSessionToken", "sessionToken"),
}
# A shard takes five reads a second.
_READ_INTERVAL_SECONDS = 0.2
_THROTTLED_SECONDS = 60


class Summary(NamedTuple):
    created: float
    retention: float
    """In seconds."""
    now: float
    """By the service's clock, rounded down to a second."""


class Page(NamedTuple):
    records: list[Record]
    is_at_tip: bool
    """Whether the reader has caught up. A page that was cut at 10 MB may say so too, if the rest is recent."""
    has_ended: bool
    """Whether the shard is closed and has no later records."""


def client_of(service: str, options: Options, endpoint: str | None) -> Any:
    session = boto3.Session(**{name: options.find(*names) for name, names in _CLIENT_OPTIONS.items()})
    config = Config(retries={"mode": "standard", "total_max_attempts": 3}, connect_timeout=3, read_timeout=15)
    return session.client(service, endpoint_url=endpoint, config=config)


class Service:
    def __init__(self, stream: str, options: Options) -> None:
        self._client = client_of("kinesis", options, options.find("endpoint", "endpointUrl"))
        self._stream = {"StreamARN" if stream.startswith("arn:") else "StreamName": stream}

    def call(self, method: str, **request: Any) -> dict[str, Any]:
        return outwait_throttling(_THROTTLED_SECONDS, getattr(self._client, method), **request)

    def summary(self) -> Summary:
        asked = time.time()
        answer = self.call("describe_stream_summary", **self._stream)
        date = answer["ResponseMetadata"]["HTTPHeaders"].get("date")  # Several are joined by commas.
        now = parsedate_to_datetime(date.split("GMT")[0] + "GMT").timestamp() if date else asked
        stream = answer["StreamDescriptionSummary"]
        return Summary(stream["StreamCreationTimestamp"].timestamp(), stream["RetentionPeriodHours"] * 3600, now)

    def shards(self) -> dict[str, dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        request = self._stream
        while request:
            answer = self.call("list_shards", **request)
            found |= {shard["ShardId"]: shard for shard in answer["Shards"]}
            request = {"NextToken": answer["NextToken"]} if answer.get("NextToken") else {}
        return found

    def iterator(self, shard: str, kind: str, **place: Any) -> str | None:
        return self.call("get_shard_iterator", **self._stream, ShardId=shard, ShardIteratorType=kind, **place).get(
            "ShardIterator"
        )

    def records(self, iterator: str, limit: int) -> dict[str, Any]:
        owner = {name: value for name, value in self._stream.items() if name == "StreamARN"}
        return self.call("get_records", ShardIterator=iterator, Limit=limit, **owner)

    def close(self) -> None:
        self._client.close()


class Cursor:
    """Reads a shard's pages in turn."""

    def __init__(
        self, service: Service, shard: str, after: str | None, since: float | None, includes: bool = False
    ) -> None:
        """It begins `after` a sequence number, or at it if it `includes` that; else at a time; else at the oldest."""
        self._service, self._shard = service, shard
        self._after, self._since, self._includes = after, since, includes
        self._iterator: str | None = None
        self._last_read = 0.0

    def _renewed(self) -> str | None:
        if self._after is not None:
            kind = "AT_SEQUENCE_NUMBER" if self._includes else "AFTER_SEQUENCE_NUMBER"
            return self._service.iterator(self._shard, kind, StartingSequenceNumber=self._after)
        if self._since is not None:
            return self._service.iterator(self._shard, "AT_TIMESTAMP", Timestamp=self._since)
        return self._service.iterator(self._shard, "TRIM_HORIZON")

    def read(self, limit: int) -> Page:
        """A page may be empty although there are later records."""
        time.sleep(max(0, self._last_read + _READ_INTERVAL_SECONDS - time.monotonic()))
        self._last_read = time.monotonic()
        is_new = self._iterator is None
        if (iterator := self._iterator or self._renewed()) is None:
            return Page([], True, True)
        try:
            answer = self._service.records(iterator, limit)
        except ClientError as error:
            if is_new or error.response["Error"]["Code"] != "ExpiredIteratorException":
                raise
            self._iterator = None
            return self.read(limit)
        self._iterator, records = answer.get("NextShardIterator"), answer["Records"]
        if records:
            self._after, self._includes = records[-1]["SequenceNumber"], False
        has_ended = self._iterator is None
        return Page(
            records, has_ended or (answer.get("MillisBehindLatest", 0) == 0 and len(records) < limit), has_ended
        )
