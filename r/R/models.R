# Models. A formula goes through Spark's RFormula, so it may use ~ . : + - * and ^.

ml_class <- function(module, name) reticulate::py_get_attr(python_module(paste0("pyrite.ml.", module)), name)

# Columns of our own for the features, so that the data may have any names.
features <- "_pyrite_features"

fit_model <- function(data, formula, estimator, parameters, class, order = "frequencyDesc") {
  text <- if (is.character(formula)) formula else paste(trimws(deparse(formula)), collapse = " ")
  label <- if ("label" %in% columns(data)) "_pyrite_label" else "label"
  encoder <- ml_class("feature", "RFormula")(
    formula = text, featuresCol = features, labelCol = label, stringIndexerOrderType = order
  )$fit(py(data))
  encoded <- encoder$transform(py(data))
  if (class == "GeneralizedLinearRegressionModel") parameters$labelCol <- label
  model <- do.call(estimator, c(featuresCol = features, Filter(Negate(is.null), parameters)))$fit(encoded)
  groups <- from_py(encoded$schema$`__getitem__`(features)$metadata)$ml_attr$attrs
  attributes <- unlist(unname(groups), recursive = FALSE)
  names <- vapply(attributes, `[[`, "", "name")[base::order(vapply(attributes, `[[`, 0, "idx"))]
  structure(list(encoder = encoder, model = model, features = names), class = c(class, "pyrite_model"))
}

without_own_columns <- function(frame) as_frame(frame$drop(features, "_pyrite_label"))

predict.pyrite_model <- function(object, newData, ...) {
  without_own_columns(object$model$transform(object$encoder$transform(py(newData))))
}

print.pyrite_model <- function(x, ...) cat(class(x)[[1]], "of", paste(x$features, collapse = ", "), "\n")

numbers <- function(values) as.numeric(unlist(from_py(python_module("builtins")$list(values))))

spark.glm <- function(data, formula, family = stats::gaussian, tol = 1e-6, maxIter = 25, weightCol = NULL,
                      regParam = 0, var.power = 0, link.power = 1 - var.power,
                      stringIndexerOrderType = c("frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"),
                      offsetCol = NULL) {
  if (identical(tolower(if (is.character(family)) family else ""), "tweedie")) {
    parameters <- list(family = "tweedie", variancePower = var.power, linkPower = link.power)
  } else {
    if (is.character(family)) family <- get(family, mode = "function", envir = parent.frame())
    if (is.function(family)) family <- family()
    parameters <- list(family = tolower(family$family), link = family$link)
  }
  has_intercept <- attr(stats::terms(stats::as.formula(formula), allowDotAsName = TRUE), "intercept") == 1L
  parameters <- c(parameters, list(
    tol = tol, maxIter = as.integer(maxIter), weightCol = weightCol, offsetCol = offsetCol, regParam = regParam,
    fitIntercept = has_intercept
  ))
  estimator <- ml_class("regression", "GeneralizedLinearRegression")
  fit_model(data, formula, estimator, parameters, "GeneralizedLinearRegressionModel", match.arg(stringIndexerOrderType))
}

summary.GeneralizedLinearRegressionModel <- function(object, ...) {
  model <- object$model
  report <- model$summary
  has_intercept <- from_py(model$getFitIntercept())
  # Spark has the intercept last, and R first.
  rows <- c(if (has_intercept) length(object$features) + 1L, seq_along(object$features))
  coefficients <- cbind(Estimate = c(numbers(model$coefficients$toArray()$tolist()), from_py(model$intercept))[rows])
  # Collinear features have no standard errors.
  tests <- tryCatch(
    cbind(
      "Std. Error" = numbers(report$coefficientStandardErrors), "t value" = numbers(report$tValues),
      "Pr(>|t|)" = numbers(report$pValues)
    )[rows, , drop = FALSE],
    error = function(error) NULL
  )
  coefficients <- cbind(coefficients, tests)
  rownames(coefficients) <- c(object$features, "(Intercept)")[rows]
  family <- from_py(model$getFamily())
  structure(list(
    coefficients = coefficients, dispersion = from_py(report$dispersion), null.deviance = from_py(report$nullDeviance),
    deviance = from_py(report$deviance), df.null = from_py(report$residualDegreeOfFreedomNull),
    df.residual = from_py(report$residualDegreeOfFreedom), aic = if (family == "tweedie") NA else from_py(report$aic),
    iter = from_py(report$numIterations), family = family, is.loaded = FALSE
  ), class = "summary.GeneralizedLinearRegressionModel")
}

print.summary.GeneralizedLinearRegressionModel <- function(x, ...) {
  cat("Coefficients, for the family ", x$family, ":\n", sep = "")
  print(x$coefficients, digits = 5)
  cat(sprintf("\nDispersion: %.5g\n", x$dispersion))
  cat(sprintf("Null deviance: %.5g on %.0f degrees of freedom\n", x$null.deviance, x$df.null))
  cat(sprintf("Residual deviance: %.5g on %.0f degrees of freedom\n", x$deviance, x$df.residual))
  cat(sprintf("AIC: %.5g\nIterations: %d\n", x$aic, x$iter))
  invisible(x)
}

spark.kmeans <- function(data, formula, k = 2, maxIter = 20, initMode = c("k-means||", "random"), seed = NULL,
                         initSteps = 2, tol = 1e-4) {
  if (length(stats::as.formula(formula)) != 2L) stop("The formula of k-means has nothing before its ~.", call. = FALSE)
  parameters <- list(
    k = as.integer(k), maxIter = as.integer(maxIter), initMode = match.arg(initMode), seed = as_argument(seed),
    initSteps = as.integer(initSteps), tol = tol
  )
  fit_model(data, formula, ml_class("clustering", "KMeans"), parameters, "KMeansModel")
}

summary.KMeansModel <- function(object, ...) {
  centers <- reticulate::iterate(object$model$clusterCenters(), function(each) numbers(each$tolist()), simplify = FALSE)
  coefficients <- do.call(rbind, centers)
  dimnames(coefficients) <- list(seq_along(centers), object$features)
  report <- object$model$summary
  list(
    k = from_py(object$model$getK()), coefficients = coefficients, size = as.list(numbers(report$clusterSizes)),
    cluster = as_frame(report$cluster), is.loaded = FALSE, clusterSize = length(centers)
  )
}

fitted.KMeansModel <- function(object, method = c("centers", "classes"), ...) {
  report <- object$model$summary
  if (match.arg(method) == "classes") as_frame(report$cluster) else without_own_columns(report$predictions)
}
