"""Words, and vectors of their counts."""

from ml_cases import added, refused


def _texts(spark):
    texts = ["Hi  there\tYOU ", "", "  ", " a,b;;c\x0bd\n", "İSTANBUL ΟΔΟΣ 😀 a\xa0b"]
    return spark.createDataFrame([(text,) for text in texts], "text string")


def _words(spark):
    documents = ["a b c a", "", "The é b b b the", "abc abcd abcde abcdefg a b 😀"]
    return spark.createDataFrame([(text.split(),) for text in documents], "words array<string>")


def tokenizing(spark, ml):
    tokenizer = ml.Tokenizer(inputCol="text", outputCol="words")
    return added(tokenizer, _texts(spark)), refused(lambda: tokenizer.transform(spark.sql("SELECT string(NULL) text")))


def tokenizing_by_patterns(spark, ml):
    settings = (
        {},
        {"pattern": "\\W", "minTokenLength": 0},
        {"pattern": "[^ ,]+", "gaps": False, "minTokenLength": 2, "toLowercase": False},
        {"pattern": "(?<=[,;])"},
        {"pattern": "(\\w)\\w*", "gaps": False, "minTokenLength": 0},
    )
    return [added(ml.RegexTokenizer(inputCol="text", outputCol="words", **each), _texts(spark)) for each in settings]


def hashing_terms(spark, ml):
    hasher = ml.HashingTF(inputCol="words", outputCol="v")
    others = "array(1, -7, NULL)", "array(5L)", "array(0.5D, -0.0D)", "array(1.5F)", "array(true)", "array('a', NULL)"
    return (
        added(hasher, _words(spark)),
        [hasher.indexOf(term) for term in ("abcde", 3, 2**40, 0.5, True)],
        [added(hasher, spark.sql(f"SELECT {each} AS words")) for each in others],
        added(hasher.setNumFeatures(3).setBinary(True), _words(spark)),
        refused(lambda: hasher.transform(spark.sql("SELECT CAST(NULL AS ARRAY<STRING>) words"))),
    )


def removing_stop_words(spark, ml):
    frame = _words(spark).union(spark.sql("SELECT array('I', NULL, 'É', \"don't\")"))
    settings = {}, {"stopWords": ["the", "é"]}, {"stopWords": ["the", "é"], "caseSensitive": True}, {"stopWords": []}
    turkish = ml.StopWordsRemover(inputCols=["words"], outputCols=["kept"], stopWords=["\u0131"], locale="tr")
    removers = [ml.StopWordsRemover(inputCol="words", outputCol="kept", **each) for each in settings]
    return (
        [added(remover, frame) for remover in (*removers, turkish)],
        refused(lambda: removers[0].transform(spark.sql("SELECT CAST(NULL AS ARRAY<STRING>) words"))),
    )


def ngrams(spark, ml):
    frame = _words(spark).union(spark.sql("SELECT array('a', NULL, 'b')"))
    return [added(ml.NGram(inputCol="words", outputCol="grams", n=n), frame) for n in (1, 2, 5)]


def counting_terms(spark, ml):
    frame = spark.createDataFrame([(list(text),) for text in ("aaaabbc", "abbbd", "aacc", "")], "words array<string>")
    settings = {}, {"minDF": 2, "minTF": 2}, {"maxDF": 0.5, "binary": True}, {"vocabSize": 2, "minTF": 0.3}
    models = [ml.CountVectorizer(inputCol="words", outputCol="v", **each).fit(frame) for each in settings]
    given = ml.CountVectorizerModel.from_vocabulary(["é", "b"], inputCol="words", outputCol="v")
    return [(model.vocabulary, added(model, frame)) for model in models], added(given, _words(spark))


def inverse_document_frequency(spark, ml):
    rows = [ml.Vectors.dense(1, 2, 0, -1), ml.Vectors.sparse(4, [0, 1], [3, 0]), ml.Vectors.sparse(4, [0, 3], [1, 2])]
    frame = spark.createDataFrame([(row,) for row in [*rows, rows[0]]], ["tf"])
    models = [ml.IDF(inputCol="tf", outputCol="v", minDocFreq=n).fit(frame) for n in (0, 2)]
    return [(model.idf, model.docFreq, model.numDocs, added(model, frame)) for model in models]


def hashing_features(spark, ml):
    rows = [(2.0, True, "1", 3, 1e7), (0.0, False, "é", None, None), (None, None, None, -3, 0.5)]
    frame = spark.createDataFrame(rows, "real double, flag boolean, text string, n int, big double")
    hasher = ml.FeatureHasher(inputCols=frame.columns, outputCol="v")
    return (
        added(hasher, frame),
        added(hasher.setCategoricalCols(["n", "big"]), frame),
        added(hasher.setNumFeatures(2), frame),
    )
