"""The web UI in headless Chromium."""

import os
import shutil
from operator import add

import pytest
from browsing import history, write_log
from engine_fixtures import start  # noqa: F401
from selenium import webdriver
from selenium.webdriver.common.by import By

from pyrite.sql import SparkSession

FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --disable-dev-shm-usage --window-size=1280,1000
"""


@pytest.fixture(scope="module")
def browser():
    assert shutil.which("chromium") and shutil.which("chromedriver"), "See install.sh."
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    # With the driver's path given, Selenium looks for none on the network.
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def text_of(browser):
    """Of a page that has loaded only its own style sheet, fits the window, and has made the browser say nothing."""
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert loaded == ["/".join([*browser.current_url.split("/")[:3], "static/style.css"])]
    assert browser.execute_script("return document.documentElement.scrollWidth <= window.innerWidth")
    assert browser.get_log("browser") == []
    return browser.find_element(By.TAG_NAME, "main").text


def test_a_running_application(browser, start):  # noqa: F811
    markup = "<img src=x onerror=\"document.title='taken'\">"
    sc = start(ui_port=0, app_name=markup, my_password="hunter2")
    browser.get(sc.uiWebUrl)
    assert "No job has run" in text_of(browser)
    browser.find_element(By.LINK_TEXT, "Keep refreshing").click()
    sc.setJobDescription(markup)
    sums = sc.range(100, numSlices=4).map(lambda n: (n % 3, n)).reduceByKey(add).cache()
    sums.count()
    SparkSession(sc).sql("SELECT id % 2, count(*) FROM range(4321) GROUP BY 1").collect()
    browser.implicitly_wait(20)
    assert browser.find_element(By.LINK_TEXT, markup)
    browser.implicitly_wait(0)

    browser.get(f"{sc.uiWebUrl}/jobs/")
    browser.find_elements(By.LINK_TEXT, markup)[-1].click()
    assert markup in text_of(browser) and markup in browser.title
    first, second = sorted(browser.find_elements(By.CSS_SELECTOR, ".graph a"), key=lambda box: box.rect["y"])
    assert first.rect["y"] + first.rect["height"] < second.rect["y"]
    assert len(browser.find_elements(By.CSS_SELECTOR, ".timeline rect.succeeded, .timeline rect.straggler")) == 8
    first.click()
    assert "map(<lambda>)" in text_of(browser)
    tabs = {"Stages": "4 / 4", "Storage": "4 / 4 partitions", "Executors": "driver", "Streaming": "No stream"}
    for tab, expected in (tabs | {"Settings": "spark.my.password *********", "SQL": "range(4321)"}).items():
        browser.find_element(By.LINK_TEXT, tab).click()
        assert expected in text_of(browser)
    browser.find_element(By.PARTIAL_LINK_TEXT, "SELECT").click()
    assert "Range 4,321" in " ".join(text_of(browser).split())


def test_a_log_with_100000_tasks(browser, tmp_path):
    with history(write_log(tmp_path / "large.jsonl", 100_000)) as url:
        browser.get(f"{url}/app/large/stages/1/0")
        assert "100,000 / 100,000" in text_of(browser)
        assert browser.execute_script("return document.querySelectorAll('*').length") < 3000
        straggler = browser.find_element(By.CSS_SELECTOR, "rect.straggler")
        assert straggler.rect["width"] > 10 and straggler.value_of_css_property("fill") == "rgb(227, 155, 23)"
        for _ in range(2):
            browser.find_elements(By.CSS_SELECTOR, ".zoom rect")[4].click()
        assert len(browser.find_elements(By.CSS_SELECTOR, "rect.succeeded")) > 1000
        browser.find_element(By.LINK_TEXT, "1 task").click()
        assert "Outcome 5 5 0 2.00 s" in " ".join(text_of(browser).split())
