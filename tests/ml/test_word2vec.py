import pytest

from pyrite.errors import IllegalArgumentException
from pyrite.ml.feature import Word2Vec, Word2VecModel
from pyrite.mllib import word2vec as mllib


def text(spark, partitions=2):
    """Words with the same letter share their sentences."""
    words = "transform(sequence(0, 9), n -> concat(if(id % 2 = 0, 'a', 'b'), abs(hash(id, n)) % 4)) AS words"
    return spark.range(300, numPartitions=partitions).selectExpr(words)


@pytest.mark.parametrize("tasks", [1, 3])
def test_words_that_share_sentences_are_synonyms(anywhere, tmp_path, tasks):
    model = Word2Vec(inputCol="words", vectorSize=8, numPartitions=tasks, maxIter=2).fit(frame := text(anywhere))
    assert sorted(word for word, _ in model.findSynonymsArray("a0", 3)) == ["a1", "a2", "a3"]
    model.save(path := str(tmp_path / "model"))
    assert Word2VecModel.load(path).transform(frame).collect() == model.transform(frame).collect()


def test_a_seed_gives_the_same_vectors_for_any_partitions(anywhere):
    first, second = (Word2Vec(inputCol="words", seed=4).fit(text(anywhere, count)).getVectors() for count in (1, 3))
    assert first.collect() == second.collect()


def test_one_word_and_null_sentences(spark):
    estimator, frame = Word2Vec(inputCol="words", minCount=0), spark.sql("SELECT array('a', 'a') AS words")
    assert estimator.fit(frame).findSynonymsArray("a", 3) == []
    with pytest.raises(IllegalArgumentException, match="`words` has a NULL"):
        estimator.fit(frame.union(spark.sql("SELECT NULL")))


def test_mllib(spark, tmp_path):
    model = mllib.Word2Vec().setVectorSize(8).setNumIterations(2).fit(text(spark).rdd.map(lambda row: row.words))
    model.save(spark.sparkContext, path := str(tmp_path / "model"))
    loaded = mllib.Word2VecModel.load(spark.sparkContext, path)
    assert list(loaded.transform("b1")) == model.getVectors()["b1"]
    assert sorted(word for word, _ in loaded.findSynonyms(model.transform("b1"), 4)) == ["b0", "b1", "b2", "b3"]
    with pytest.raises(ValueError, match="not in the vocabulary"):
        loaded.transform("c")
