import casefile
import pytest
import random_queries


@pytest.mark.parametrize("first_seed", range(0, 200, 25))
def test_random_queries_give_the_same_rows_with_the_optimizer_on_and_off(spark, first_seed):
    for statement in random_queries.setup(first_seed).splitlines():
        spark.sql(statement)
    for seed in range(first_seed, first_seed + 25):
        query = random_queries.query(seed)
        answers = [
            casefile.answer(
                spark, f"-- set: spark.pyrite.sql.optimizer.enabled={enabled}", casefile.Case("", [query], [])
            )
            for enabled in ("true", "false")
        ]
        assert answers[0] == answers[1], query
        assert answers[0][0].startswith("-- schema"), query
