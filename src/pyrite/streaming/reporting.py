"""Tells the listeners how a batch goes."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyrite.streaming.events import UNKNOWN, BatchEvent, BatchInfo, InputInfo, OutputOperationEvent, Time
from pyrite.streaming.events import OutputOperationInfo as OutputInfo
from pyrite.streaming.util import now

if TYPE_CHECKING:
    from pyrite.sql.streaming.bus import Bus


class BatchReport:
    """A batch counts as submitted at its time, so its scheduling delay is how far the stream is behind."""

    def __init__(self, bus: Bus, time: int, inputs: Mapping[int, InputInfo], outputs: Mapping[int, str]) -> None:
        self._bus = bus
        self._time = time
        unknown = {"startTime": UNKNOWN, "endTime": UNKNOWN, "failureReason": None}
        self._outputs = {
            number: OutputInfo(batchTime=Time(time), id=number, name=name, description=name, **unknown)
            for number, name in outputs.items()
        }
        self.records = sum(info.numRecords() for info in inputs.values())
        later = ("processingStartTime", "processingEndTime", "schedulingDelay", "processingDelay", "totalDelay")
        self._info = BatchInfo(
            batchTime=Time(time),
            streamIdToInputInfo=inputs,
            numRecords=self.records,
            submissionTime=time,
            **dict.fromkeys(later, UNKNOWN),
        )
        self._post("onBatchSubmitted")
        self._began = now()
        self._post("onBatchStarted", processingStartTime=self._began, schedulingDelay=self._began - time)

    def complete(self) -> None:
        end = now()
        delays = {"processingDelay": end - self._began, "totalDelay": end - self._time}
        self._post("onBatchCompleted", processingEndTime=end, **delays)

    @contextmanager
    def output(self, number: int) -> Iterator[None]:
        self._post_output("onOutputOperationStarted", number, startTime=now())
        failure = None
        try:
            yield
        except BaseException as error:
            failure = "".join(traceback.format_exception(error))
            raise
        finally:
            self._post_output("onOutputOperationCompleted", number, endTime=now(), failureReason=failure)

    def _post(self, method: str, **changes: int) -> None:
        self._info = self._info.but(outputOperationInfos=dict(self._outputs), **changes)
        self._bus.post(method, BatchEvent(batchInfo=self._info))

    def _post_output(self, method: str, number: int, **changes: object) -> None:
        self._outputs[number] = self._outputs[number].but(**changes)
        self._bus.post(method, OutputOperationEvent(outputOperationInfo=self._outputs[number]))
