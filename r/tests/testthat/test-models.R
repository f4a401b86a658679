flowers <- stats::setNames(iris, gsub(".", "_", names(iris), fixed = TRUE))
training <- createDataFrame(flowers)

test_that("spark.glm agrees with glm", {
  for (case in list(list(mpg ~ wt + hp, gaussian), list(am ~ wt - 1, binomial), list(carb ~ hp + wt:am, poisson()))) {
    model <- spark.glm(df, case[[1]], case[[2]])
    theirs <- stats::glm(case[[1]], case[[2]], cars)
    ours <- summary(model)
    expect_equal(unname(ours$coefficients), unname(summary(theirs)$coefficients), tolerance = 1e-3)
    expect_equal(rownames(ours$coefficients), names(coef(theirs)))
    figures <- c("deviance", "null.deviance", "df.null", "df.residual", "aic")
    expect_equal(ours[figures], unclass(theirs)[figures], tolerance = 1e-5)
    expect_equal(collect(predict(model, df))$prediction, unname(fitted(theirs)), tolerance = 1e-5)
  }
  expect_output(print(ours), "Residual deviance")
})

test_that("spark.glm encodes strings", {
  model <- spark.glm(training, Sepal_Length ~ Sepal_Width + Species, stringIndexerOrderType = "alphabetDesc")
  theirs <- coef(lm(Sepal_Length ~ Sepal_Width + Species, flowers))
  expect_equal(summary(model)$coefficients["Species_virginica", "Estimate"], theirs[["Speciesvirginica"]])
  expect_equal(count(predict(model, drop(training, "Sepal_Length"))), nrow(flowers))
})

test_that("spark.kmeans finds centres that are the means of their points", {
  model <- spark.kmeans(training, ~ Petal_Length + Petal_Width, k = 3, seed = 1)
  assigned <- collect(predict(model, training))
  means <- aggregate(assigned[c("Petal_Length", "Petal_Width")], assigned["prediction"], mean)
  expect_equal(unname(summary(model)$coefficients), unname(as.matrix(means[-1])), tolerance = 1e-3)
  expect_equal(unlist(summary(model)$size), as.vector(table(assigned$prediction)))
  expect_equal(collect(fitted(model, "classes"))$prediction, assigned$prediction)
})
