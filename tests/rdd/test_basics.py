from collections import Counter
from operator import add

import pytest

from pyrite.errors import PythonException


def test_word_count(sc, tmp_path):
    text = "a b a\nb c\r\n\nlast line"
    (tmp_path / "words.txt").write_text(text)
    words = sc.textFile(str(tmp_path), 3).flatMap(str.split)
    assert dict(words.map(lambda word: (word, 1)).reduceByKey(add).collect()) == Counter(text.split())


def test_stop_iteration_in_a_function_is_an_error(sc):
    with pytest.raises(PythonException, match="StopIteration"):
        sc.parallelize(range(4)).map(lambda n: next(iter([]))).collect()


def test_a_shuffle_fixes_the_variables_that_its_functions_use(sc):
    pairs = sc.parallelize([("k", 0)])
    for step in (1, 10, 100):
        pairs = pairs.map(lambda pair: (pair[0], pair[1] + step)).reduceByKey(add)  # noqa: B023
    assert pairs.collect() == [("k", 111)]
