"""The automatic model search, on tables whose rule is known."""

import datetime
import json

import numpy as np
import pytest

from pyrite.errors import PySparkException
from pyrite.ml import PipelineModel, auto

COLUMNS = "id string, `a size` double, colour string, note string, day date, flag boolean, same int"


def table(spark, count, seed):
    """Whether an order is late follows from its size and colour together, and whether it is stuck from its note."""
    draw, rows = np.random.default_rng(seed), []
    for n in range(count):
        size, colour = draw.normal(), ["red", "green", None][draw.integers(3)]
        day = datetime.date(2024, 1, 1) + datetime.timedelta(int(draw.integers(300)))
        word = ["stuck", "fine", "fine"][draw.integers(3)]
        note = f"Order {draw.integers(1000)} is {word}, they say"
        late = "it's late" if (size > 0) == (colour == "red") else "on time"
        rows.append(
            (f"{seed}-{n}", None if n % 50 == 0 else size, colour, note, day, n % 2 == 0, 7, late, word == "stuck")
        )
    return spark.createDataFrame(rows, f"{COLUMNS}, late string, stuck boolean")


def share_right(model, frame, label):
    return np.mean([row.prediction == row[label] for row in model.transform(frame).collect()])


def test_it_finds_a_rule_that_is_not_linear_and_the_model_is_an_ordinary_one(spark, tmp_path):
    train, test = (table(spark, 400, seed).drop("note", "stuck") for seed in (0, 1))
    model, leaderboard = auto.classify(train, label="late")
    assert share_right(model, test, "late") > 0.93
    ranking = leaderboard.collect()
    assert ranking[0].algorithm in ("GBTClassifier", "RandomForestClassifier") and ranking[0].accuracy > 0.9
    assert {row.rounds for row in ranking if row.algorithm == "LogisticRegression"} == {1}
    assert "maxDepth" in json.loads(ranking[0].params)
    model.save(str(tmp_path / "model"))
    unseen = spark.createDataFrame([("x", 2.0, "blue", None, None, None, None)], COLUMNS).drop("note")
    scored = PipelineModel.load(str(tmp_path / "model")).transform(unseen)
    assert scored.columns == [*unseen.columns, "probability", "prediction"]
    assert scored.first().prediction == "on time"


def test_it_reads_text_and_keeps_the_type_of_the_label(spark):
    model, leaderboard = auto.classify(table(spark, 300, 0), "stuck", features=["note"], metric="logLoss")
    assert share_right(model, table(spark, 100, 1), "stuck") == 1
    assert {row.algorithm for row in leaderboard.collect()} == {"LogisticRegression", "NaiveBayes"}


def test_many_rows_race_on_samples_and_a_spent_budget_still_gives_a_model(anywhere):
    frame = anywhere.range(30_000).selectExpr("sin(id) AS a", "cos(id * 7) AS b", "3 * sin(id) + rand(1) AS label")
    model, leaderboard = auto.regress(frame, budget=0.001)
    assert {(row.algorithm, row.rounds) for row in leaderboard.collect()} == {("LinearRegression", 1)}
    error = model.transform(frame).selectExpr("sqrt(avg(pow(prediction - label, 2)))").first()[0]
    assert error == pytest.approx(12**-0.5, rel=0.02) == leaderboard.first().rmse


@pytest.mark.parametrize(
    ("search", "columns", "options", "message"),
    [
        (auto.classify, ["id % 3 AS a", "if(id = 5, NULL, id % 2) AS label"], {}, "`label` has a NULL"),
        (auto.regress, ["id % 3 AS a", "if(id = 5, double('nan'), id) AS label"], {}, "`label` has a NULL, NaN"),
        (auto.classify, ["id % 3 AS a", "1 AS label"], {}, "`label` must have from 2"),
        (auto.regress, ["1 AS a", "id AS label"], {}, "No column can be learned from"),
        (auto.regress, ["array(id) AS a", "id AS label"], {"features": ["a"]}, "`a` has the type array"),
        (auto.regress, ["id AS a", "id AS label"], {"metric": "r3"}, "`metric` must be one of"),
    ],
)
def test_bad_input_says_why(spark, search, columns, options, message):
    with pytest.raises(PySparkException, match=message):
        search(spark.range(20).selectExpr(*columns), **options)
