"""Predict which customers leave, with a pipeline that is trained on one part of the data and judged on the other."""

from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("logistic regression").getOrCreate()

# The true log-odds of leaving are 0.8 for each complaint, and -0.5 for each year.
customers = spark.sql("""
    SELECT complaints, years, double(rand(3) < 1 / (1 + exp(0.5 * years - 0.8 * complaints))) AS label
    FROM (SELECT floor(rand(1) * 5) AS complaints, rand(2) * 10 AS years FROM range(0, 50000, 1, 4))
""").cache()
training, test = customers.randomSplit([0.8, 0.2], seed=4)

assembler = VectorAssembler(inputCols=["complaints", "years"], outputCol="features")
model = Pipeline(stages=[assembler, LogisticRegression()]).fit(training)

for name, weight in zip(assembler.getInputCols(), model.stages[-1].coefficients, strict=True):
    print(f"{name}: {weight:.1f}")
print(f"Area under the ROC curve: {BinaryClassificationEvaluator().evaluate(model.transform(test)):.2f}")
