test_that("dapply runs on each partition, in a worker", {
  factor <- 3
  scaled <- function(values) values * factor
  found <- collect(dapply(repartition(df, 3), function(part) {
    data.frame(part$name, scaled(part$hp), Sys.getpid(), NA)
  }, "name string, hp int, process int, nothing date"))
  expect_equal(sorted(found[1:2]), sorted(data.frame(name = cars$name, hp = cars$hp * 3)))
  expect_false(Sys.getpid() %in% found$process)
  expect_equal(sum(dapplyCollect(repartition(df, 3), function(part) data.frame(rows = nrow(part)))$rows), nrow(cars))
  expect_equal(count(dapply(df, function(part) part[0, ], schema(df))), 0)
})

test_that("gapply gets each group once, with its key", {
  slope <- function(key, rows) data.frame(key, slope = coef(lm(mpg ~ wt, rows))[[2]], columns = ncol(rows))
  groups <- split(cars, cars[c("cyl", "am")])
  expected <- do.call(rbind, lapply(groups, function(rows) slope(rows[1, c("cyl", "am")], rows)))
  expect_rows(gapply(df, c("cyl", "am"), slope, "cyl double, am double, slope double, columns int"), expected)
  expect_equal(sorted(gapplyCollect(groupBy(df, "cyl", "am"), slope)), sorted(expected))
  keys <- createDataFrame(data.frame(key = c(rep(1:500, 2), NA, NA, NA)))
  sizes <- gapplyCollect(keys, "key", function(key, rows) list(key = key[[1]], size = nrow(rows)))
  expect_equal(sorted(sizes), data.frame(key = c(1:500, NA), size = c(rep(2, 500), 3)))
})

test_that("a closure takes its variables, functions, methods and packages along", {
  library(tools)
  evalq({
    offset <- 100
    settings <- list(step = function(n) n + offset)
    factorial_of <- function(n) if (n < 2) 1 else n * factorial_of(n - 1)
    format.money <- function(x, ...) paste0("$", unclass(x))
    work <- function(n, more = offset) {
      df <- settings$step(factorial_of(n)) + more
      list(df, format(structure(n, class = "money")), file_ext("a.csv"), Vectorize(factorial_of)(1:2))
    }
  }, globalenv())
  expect_equal(spark.lapply(1:4, work), lapply(1:4, work))
  model <- lm(mpg ~ wt, cars)
  estimate <- function(wt) predict(model, data.frame(wt))
  expect_equal(spark.lapply(2, estimate), list(estimate(2)))
  expect_equal(spark.lapply(list(NULL, "a"), Negate(is.null)), list(FALSE, TRUE))
  expect_equal(spark.lapply(list(), identity), list())
})

test_that("failures are named, and the next job runs", {
  expect_error(spark.lapply(1, function(n) stop("no such café")), "no such caf")
  expect_error(spark.lapply(1, function(n) quit(status = 3)), "status 3")
  expect_error(collect(dapply(df, function(part) part["wt"], "wt int")), "don't fit the column `wt`")
  expect_error(collect(dapply(df, function(part) part, "name string")), "12 columns")
  expect_equal(spark.lapply(1:2, function(n) n), list(1L, 2L))
})
