"""A connection to a cluster, which gives up with a clear error when that does not answer."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from pyrite.model.errors import IllegalArgumentException, PySparkException, SparkRuntimeException, not_implemented
from pyrite.model.settings import positive_int
from pyrite.storage.options import Options
from pyrite.storage.stores.kafka.settings import Properties, for_consumer

T = TypeVar("T")

Partition = tuple[str, int]
Offsets = dict[Partition, int]

# What Kafka takes for a timestamp, and Spark for an offset.
LATEST, EARLIEST = -1, -2

_PATIENCE_OPTIONS = (
    "kafkaConsumer.pollTimeoutMs",
    "kafka.default.api.timeout.ms",
    "kafka.max.block.ms",
    "kafka.delivery.timeout.ms",
)
_PATIENCE_SECONDS = 10
_FIRST_CONTACT_SECONDS = 3
# A cluster notices only after 9 to 18 seconds that a broker has died, and then chooses new leaders.
_FAILOVER_SECONDS = 60
_INTERNAL = ("__consumer_offsets", "__transaction_state", "__share_group_state")
_FORBIDDEN = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.TOPIC_EXCEPTION)


class Client:
    def __init__(self, kind: type, properties: Properties, options: Options) -> None:
        self._options = options
        given = [options.parsed(name, positive_int, 0) / 1000 for name in _PATIENCE_OPTIONS]
        self._patience = max(given) or _PATIENCE_SECONDS
        """How many seconds the cluster may take to answer."""
        self._may_give_up_early = self._awaits_failover = not any(given)
        self._last_sign_of_life = 0.0
        self._troubles: dict[int, str] = {}
        """What the client has last reported by itself, by error code."""
        troubles = self._troubles
        try:
            self._client: Any = kind(
                properties | {"error_cb": lambda error: troubles.update({error.code(): error.str()})}
            )
        except KafkaException as error:
            reason = error.args[0].str()
            if unknown := re.match(r'No such configuration property: "(.*)"', reason):
                raise not_implemented(f"the option kafka.{unknown[1]}") from None
            raise IllegalArgumentException(f"Kafka's client refuses its options: {reason}", "INVALID_OPTIONS") from None

    def failure(self, problem: str) -> PySparkException:
        reports = [text for code, text in self._troubles.items() if code != KafkaError._ALL_BROKERS_DOWN]
        message = f"Kafka at {self._options.find('kafka.bootstrap.servers')} {problem}. {'; '.join(reports)}"
        return SparkRuntimeException(message.rstrip(), "DATA_SOURCE_EXTERNAL_ERROR")

    def _serve_callbacks(self) -> None:
        self._client.poll(0)

    def is_overdue(self, since: float) -> bool:
        """Whether to stop waiting for what was asked at that time. A cluster with a live broker gets longer."""
        now = time.monotonic()
        if now - max(since, self._last_sign_of_life) < self._patience:
            return False
        if not self._awaits_failover or now - since > _FAILOVER_SECONDS:
            return True
        try:
            self._client.list_topics(timeout=_FIRST_CONTACT_SECONDS)
        except KafkaException:
            return True
        self._last_sign_of_life = time.monotonic()
        return False

    def ask(self, request: Callable[[float], T]) -> T:
        """Call `request`, with a timeout, until it succeeds."""
        retries = self._options.parsed("fetchOffset.numRetries", int, 0)
        pause = self._options.parsed("fetchOffset.retryIntervalMs", int, 50) / 1000
        began = time.monotonic()
        for attempt in count(1):
            try:
                answer = request(min(max(1, time.monotonic() - began), self._patience))
            except KafkaException as error:
                reason: KafkaError = error.args[0]
                self._serve_callbacks()
                is_absent = self._may_give_up_early and KafkaError._ALL_BROKERS_DOWN in self._troubles
                is_late = time.monotonic() - began >= _FIRST_CONTACT_SECONDS if is_absent else self.is_overdue(began)
                if reason.code() in _FORBIDDEN:
                    raise self.failure(f"refuses the request: {reason.str()}") from None
                if is_late and attempt >= retries:
                    raise self.failure(f"does not answer: {reason.str()}") from None
                time.sleep(pause)
            else:
                self._may_give_up_early = False
                return answer
        raise AssertionError

    def partitions(self, topics: Iterable[str] | re.Pattern[str]) -> list[Partition]:
        """Those of the topics that exist."""

        def request(timeout: float) -> list[Partition]:
            if isinstance(topics, re.Pattern):
                known = self._client.list_topics(timeout=timeout).topics.values()
                found = [each for each in known if topics.fullmatch(each.topic) and each.topic not in _INTERNAL]
            else:
                found = [self._client.list_topics(name, timeout).topics[name] for name in topics]
            for each in found:
                if each.error and each.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise KafkaException(KafkaError(each.error.code(), f"{each.error.str()} ({each.topic})"))
            return sorted((each.topic, number) for each in found for number in each.partitions)

        return self.ask(request)


class Cluster(Client):
    """Tells where partitions begin and end."""

    def __init__(self, options: Options) -> None:
        super().__init__(Consumer, for_consumer(options), options)

    def offsets_at(self, times: Mapping[Partition, int]) -> Offsets:
        """Of the first record at or after each time; LATEST if there is none. A time may be LATEST or EARLIEST."""

        def request(timeout: float) -> Offsets:
            asked = [TopicPartition(*partition, millis) for partition, millis in times.items()]
            found = self._client.offsets_for_times(asked, timeout)
            for each in found:
                if each.error:
                    raise KafkaException(each.error)
                if each.offset < 0 and times[each.topic, each.partition] < 0:
                    raise KafkaException(KafkaError(KafkaError.OFFSET_NOT_AVAILABLE))
            return {(each.topic, each.partition): each.offset for each in found}

        return self.ask(request) if times else {}

    def earliest(self, partitions: Iterable[Partition]) -> Offsets:
        return self.offsets_at(dict.fromkeys(partitions, EARLIEST))

    def latest(self, partitions: Iterable[Partition]) -> Offsets:
        """With the isolation level read_committed, that is before the first transaction that is still open."""
        return self.offsets_at(dict.fromkeys(partitions, LATEST))

    def close(self) -> None:
        self._client.close()
