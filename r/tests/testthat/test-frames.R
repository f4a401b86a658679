test_that("values come back as they went", {
  data <- data.frame(
    whole = c(1L, NA, 3L), real = c(0.1, NA, -Inf), text = c("é'\"", NA, ""), truth = c(TRUE, NA, FALSE),
    day = as.Date(c("2024-02-29", NA, "1900-01-01")),
    moment = as.POSIXct(c("2024-03-10 02:30:00.25", NA, "1969-12-31 23:59:59"), tz = "UTC")
  )
  data$items <- list(1:2, NULL, integer())
  expect_equal(collect(createDataFrame(data)), data)
  expect_equal(collect(createDataFrame(data[0, 1:5])), data[0, 1:5])
  expect_warning(flowers <- createDataFrame(iris), "underscores")
  expect_equal(head(flowers, 2)$Species, c("setosa", "setosa"))
  expect_equal(dim(flowers), dim(iris))
  fields <- structType(structField("n", "integer"), structField("s", "string"))
  rows <- createDataFrame(list(list(1, "a"), list(2, NULL)), fields)
  expect_identical(collect(rows), data.frame(n = 1:2, s = c("a", NA)))
})

test_that("whole numbers keep their digits", {
  found <- collect(sql("SELECT 5L AS small, 9007199254740993L AS large, -2147483648 AS least, 1 AS small"))
  expect_equal(names(found), c("small", "large", "least", "small"))
  expect_identical(found[[1]], 5)
  expect_equal(format(found$large), "9007199254740993")
  expect_equal(found$least, -2^31)
  nested <- collect(sql("SELECT array(1L), struct(2L AS n), map('k', 3L), array(9007199254740993L) AS l"))
  expected <- list(list(1), data.frame(n = 2), list(data.frame(key = "k", value = 3)))
  expect_identical(unname(as.list(nested[1:3])), expected)
  expect_equal(format(nested$l[[1]]), "9007199254740993")
})

test_that("columns have R's operators", {
  check <- function(expression) {
    expression <- substitute(expression)
    ours <- select(df, eval(call("with", df, expression)))
    expect_equal(collect(ours)[[1]], eval(expression, cars), label = deparse(expression))
  }
  check((mpg + 1) * 2 - 100 / hp + -wt^2 + cyl %% 3 + hp %/% 7)
  check(mpg > 20 & !(cyl == 4) | 200 <= hp)
  check(round(sqrt(abs(-hp)), 2) + floor(wt) + ceiling(wt) + log(hp) + log(hp, 2) + exp(am))
  check(ifelse(am == 1, "manual", "automatic"))
  check(cyl %in% c(4, 8) & startsWith(name, "Merc"))
  check(substr(name, 2, 4))
  days <- createDataFrame(data.frame(day = as.Date("2024-01-01") + c(0:3, NA)))
  expect_equal(count(filter(days, days$day > as.Date("2024-01-02") | is.na(days$day))), 3)
  expect_equal(collect(select(days, year(date_add(days$day, 365))))[[1]], c(2024L, 2025L, 2025L, 2025L, NA))
  expect_error(df$mpg > 1:2, "one value")
  expect_error(df$nope, "nope")
})

test_that("select, filter, mutate and arrange", {
  expect_rows(select(filter(df, "cyl = 6"), "name", df$hp), cars[cars$cyl == 6, c("name", "hp")])
  expect_rows(df[df$hp > 200, c(1, 3)], cars[cars$hp > 200, c(1, 3)])
  expect_rows(mutate(df, ratio = df$hp / df$wt, mpg = 1), transform(cars, ratio = hp / wt, mpg = 1))
  df$hp <- NULL
  df$one <- 1
  colnames(df)[1] <- "car"
  kept <- setdiff(names(cars), c("name", "mpg", "hp"))
  expect_equal(names(rename(df, miles = df$mpg)), c("car", "miles", kept, "one"))
  by_name <- collect(arrange(df, "cyl", "car", decreasing = c(TRUE, FALSE)))$car
  expect_equal(by_name, cars$name[order(-cars$cyl, cars$name, method = "radix")])
  expect_equal(first(arrange(df, desc(df$mpg)))$mpg, max(cars$mpg))
})

test_that("groups, joins, windows and SQL", {
  groups <- agg(groupBy(df, "cyl"), n = n(df$mpg), mean = mean(df$mpg), sd = sd(df$mpg), hp = "max")
  found <- collect(arrange(groups, "cyl"))
  by_cylinders <- function(values, f) as.vector(tapply(values, cars$cyl, f))
  expect_equal(found, data.frame(
    cyl = c(4, 6, 8), n = by_cylinders(cars$mpg, length), mean = by_cylinders(cars$mpg, mean),
    sd = by_cylinders(cars$mpg, sd), "max(hp)" = by_cylinders(cars$hp, max), check.names = FALSE
  ))
  expect_equal(sort(collect(sum(groupBy(df, df$cyl), "hp"))[[2]]), sort(by_cylinders(cars$hp, sum)))
  words <- data.frame(cylinders = c(4, 6), word = c("four", "six"))
  other <- createDataFrame(words)
  joined <- select(join(df, other, df$cyl == other$cylinders, "left_outer"), "name", "word")
  expect_rows(joined, merge(cars, words, by.x = "cyl", by.y = "cylinders", all.x = TRUE)[c("name", "word")])
  ranked <- withColumn(df, "place", over(rank(), orderBy(windowPartitionBy("cyl"), "hp")))
  expect_equal(count(where(ranked, ranked$place == 1)), sum(cars$hp == ave(cars$hp, cars$cyl, FUN = min)))
  createOrReplaceTempView(rbind(df, df), "cars")
  expect_equal(collect(sql("SELECT sum(hp) AS hp FROM cars"))$hp, 2 * sum(cars$hp))
  expect_output(showDF(select(df, "name"), 1), "|Mazda RX4|", fixed = TRUE)
  expect_output(print(select(df, "name", "hp")), "SparkDataFrame[name:string, hp:double]", fixed = TRUE)
})

test_that("files", {
  path <- tempfile()
  write.df(df, path, "parquet", partitionBy = "name")
  expect_rows(select(read.df(path), names(cars)), cars)
  expect_error(write.df(df, path), "exists")
  write.df(df, path, "csv", "overwrite", header = TRUE)
  expect_rows(read.df(path, "csv", schema(df), header = TRUE), cars)
  utils::write.csv(airquality, path <- tempfile(), row.names = FALSE)
  expect_equal(collect(read.df(path, "csv", header = "true", inferSchema = "true")), airquality)
})

test_that("R's own functions still work under the names that are masked", {
  expect_equal(as.vector(filter(1:3, 2)), c(2, 4, 6))
  expect_equal(ifelse(no = 0, test = c(TRUE, FALSE), yes = 1), c(1, 0))
  expect_equal(c(union(1, 2), var(1:3), rank(c(9, 1)), 1 %in% 1:2, length(sample(5))), c(1, 2, 1, 2, 1, 1, 5))
})
