"""What the clients of DynamoDB and Kinesis share."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError

_THROTTLED = (
    "KMSThrottlingException",
    "LimitExceededException",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "ThrottlingException",
)
_PAUSE_SECONDS = (0.2, 1)


def outwait_throttling(seconds: float, call: Callable[..., Any], **request: Any) -> Any:
    """boto3 retries only a few times, and once a client has been throttled often enough, not at all."""
    began = time.monotonic()
    while True:
        try:
            return call(**request)
        except ClientError as error:
            if error.response["Error"]["Code"] not in _THROTTLED or time.monotonic() - began > seconds:
                raise
            time.sleep(random.uniform(*_PAUSE_SECONDS))
