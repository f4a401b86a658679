import numpy as np
from ml_cases import refused, within


def _text(spark, count):
    """Each sentence has a topic, and takes half of its words from that topic's 20."""
    draw = np.random.RandomState(0)
    topics = np.where(draw.rand(count, 12) < 0.5, draw.randint(10, size=(count, 1)), draw.randint(10, size=(count, 12)))
    rows = [([f"{topic}-{draw.randint(20)}" for topic in row],) for row in topics]
    return spark.createDataFrame(rows, "words array<string>")


@within(0.06)
def words_of_one_topic_are_alike(spark, ml):
    frame, answers = _text(spark, 2500), []
    for values in {}, {"maxIter": 2, "numPartitions": 2, "windowSize": 3, "maxSentenceLength": 7}:
        model = ml.Word2Vec(vectorSize=16, inputCol="words", seed=1, **values).fit(frame)
        words, vectors = zip(*model.getVectors().collect(), strict=True)
        units = np.array([vector.toArray() / vector.norm(2) for vector in vectors])
        topics, cosines = np.array([word[0] for word in words]), units @ units.T
        nearest = np.argsort(-cosines, axis=1)[:, 1:11]
        answers += [(topics[nearest] == topics[:, None]).mean(), cosines[topics == topics[:, None]].mean()]
    return answers


@within(1e-6)
def means_and_synonyms(spark, ml):
    frame = spark.createDataFrame(
        [(list("abc") * 5 + ["d"],), ([],), (["a", "?", None],), (["?"],)], "words array<string>"
    )
    model = ml.Word2Vec(vectorSize=3, inputCol="words", outputCol="mean", seed=1).fit(frame.limit(2))
    vectors = {row.word: row.vector.toArray() for row in model.getVectors().collect()}
    means, synonyms = [row.mean for row in model.transform(frame).collect()], model.findSynonyms("a", 5)
    cosines = {word: v @ vectors["a"] / np.linalg.norm(v) / np.linalg.norm(vectors["a"]) for word, v in vectors.items()}
    return [
        (sorted(vectors), means[0].toArray() - sum(vectors.values()) * 5 / 16, means[2].toArray() - vectors["a"] / 3),
        (means[1], means[3], model.transform(frame).schema["mean"].metadata, repr(model).split(", ")[1:]),
        (synonyms.dtypes, [row.similarity - cosines[row.word] for row in synonyms.collect()]),
        model.findSynonymsArray(vectors["b"], 1),
        [
            refused(lambda: model.findSynonymsArray("d", 1)),
            refused(lambda: ml.Word2Vec(inputCol="words", minCount=9).fit(frame.limit(2))),
        ],
    ]
