"""`pyrite history`."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import crawl, get, history, write_log

VERSION_1 = Path(__file__).with_name("version1.jsonl")
"""As the first release wrote it. Never rewrite it."""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    with history(folder, VERSION_1) as url:
        yield url, folder


def test_a_log_of_version_1_opens_whole(served):
    url, _ = served
    root = f"{url}/api/v1/applications/local-1798893973195"
    jobs = get(f"{root}/jobs").json
    assert [(job["name"], job["status"], job["numCompletedTasks"], job["numFailedTasks"]) for job in jobs] == [
        ("count at v1.py:13", "FAILED", 0, 2),
        ("count at v1.py:12", "SUCCEEDED", 1, 0),
        ("collect at v1.py:11", "SUCCEEDED", 3, 1),
    ]
    assert (jobs[0]["jobGroup"], jobs[0]["submissionTime"]) == ("nightly", "2027-01-02T12:46:13.449GMT")
    stages = get(f"{root}/stages?details=true").json
    assert sorted(int(task) for stage in stages for task in stage["tasks"]) == list(range(7))
    assert (stages[-1]["shuffleWriteBytes"], stages[-2]["shuffleReadBytes"]) == (186, 58)
    assert [each["totalTasks"] for each in get(f"{root}/executors").json] == [1, 4, 2]
    assert get(root).json["attempts"][0]["completed"]
    pages = crawl(url)
    assert "ZeroDivisionError" in pages["/app/local-1798893973195/jobs/2"].text
    assert not any("hunter2" in page.body or "damaged" in page.body for page in pages.values())


def test_a_large_stage_has_a_small_page_that_points_at_what_stands_out(served):
    url, folder = served
    write_log(folder / "large.jsonl", 20_000)
    stage = f"{url}/app/large/stages/1/0"
    answer = get(stage)
    assert len(answer.body) < 150_000
    for finding in ("1 task took over", "1 task failed", "1 task succeeded at", "partition 5 read 5.0 MiB", "1 of 201"):
        assert finding in answer.text
    assert [answer.body.count(f'<rect class="{kind}"') for kind in ("straggler", "failed", "retry")] == [1, 1, 1]
    assert get(f"{stage}?since=10&until=10.095").body.count('<rect class="succeeded"') in range(80, 89)
    assert "Outcome 5 5 0 2.00 s" in get(f"{stage}?sort=seconds").text
    for nonsense in ("page=-3", "page=x&sort=y&kind=z", "since=nan&until=inf", "since=5&until=5.0000000001"):
        assert get(f"{stage}?{nonsense}").status == 200
    root = f"{url}/api/v1/applications/large/stages/1/0"
    assert [task["index"] for task in get(f"{root}/taskList?sortBy=-runtime&length=1").json] == [5]
    assert get(f"{root}/taskSummary?quantiles=0.5,1").json["duration"] == [10, 2000]
    (folder / "large.jsonl").unlink()


def test_a_log_that_grows_or_is_damaged(served):
    url, folder = served
    log = write_log(folder / "growing.jsonl", 10)
    lines = log.read_bytes().splitlines(keepends=True)
    later = b'{"event": "of a later release", "time": 1e9}\n'
    log.write_bytes(b"\xef\xbb\xbf" + b"".join(lines[:6]).replace(b"\n", b"\r\n") + later + lines[6][:30])
    (job,) = get(f"{url}/api/v1/applications/growing/jobs").json
    assert (job["status"], job["numCompletedTasks"]) == ("RUNNING", 3)
    text = get(f"{url}/app/growing/jobs").text
    assert "The log has no end" in text and "damaged" not in text
    with log.open("ab") as file:
        file.write(lines[6][30:] + b"\x00garbage\n[]\n" + b"".join(lines[7:]))
    (job,) = get(f"{url}/api/v1/applications/growing/jobs").json
    assert (job["status"], job["numCompletedTasks"]) == ("SUCCEEDED", 10)
    assert "were passed over: 2" in get(f"{url}/app/growing/jobs").text
    assert "made up" in get(url).text and "stored" in get(url).text
    log.unlink()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "spark.eventLog.enabled"),
        (gzip.compress(VERSION_1.read_bytes()), "compressed"),
        (b'{"Event":"SparkListenerLogStart"}\n', "a log of Spark itself"),
        (b'{"event": "application started", "version": 2}\n', "version 2"),
    ],
    ids=["missing", "compressed", "spark", "newer"],
)
def test_what_is_no_log_is_named(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    command = [sys.executable, "-m", "pyrite", "history", "--port", "0", tmp_path / "file"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and complaint in done.stderr and "Traceback" not in done.stderr
