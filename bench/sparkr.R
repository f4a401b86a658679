# One SparkR program for either package: `Rscript sparkr.R pyrite|SparkR`. Each line is a case, its seconds and its answer.

began <- Sys.time()
suppressMessages(library(commandArgs(TRUE)[[1]], character.only = TRUE))
settings <- list(
  spark.driver.memory = "8g", spark.driver.host = "127.0.0.1", spark.sql.shuffle.partitions = "4",
  spark.ui.enabled = "false", spark.ui.showConsoleProgress = "false", spark.log.level = "OFF",
  spark.sql.execution.arrow.sparkr.enabled = "true"
)
invisible(sparkR.session("local[2]", sparkConfig = settings, enableHiveSupport = FALSE))

since <- function(start) as.numeric(Sys.time() - start, units = "secs")
report <- function(name, seconds, answer) cat("case", name, seconds, signif(answer, 6), "\n", sep = "\t")

case <- function(name, job) {
  answer <- job()
  seconds <- replicate(3, {
    start <- Sys.time()
    job()
    since(start)
  })
  report(name, stats::median(seconds), answer)
}

tiny <- function() {
  cars <- createDataFrame(mtcars)
  sum(collect(agg(groupBy(filter(cars, cars$wt > 2), "cyl"), mpg = mean(cars$mpg)))$mpg)
}
answer <- tiny()
report("library() to a first result", since(began), answer)
case("a tiny aggregate", tiny)

ids <- seq_len(1e6)
tall <- data.frame(id = ids, k = ids %% 1000L, x = ids %% 977 / 8, s = paste("name", ids %% 50000L))
tall$y <- 2 * tall$x + ids %% 13
wide <- stats::setNames(as.data.frame(matrix(ids %% 100 / 4, 1000)), paste0("c", 1:1000))
rows <- cache(createDataFrame(tall, numPartitions = 2))
count_of <- function(frame) sum(collect(selectExpr(frame, "double(count(*)) AS n"))$n)

case("createDataFrame, 1M rows", function() count_of(createDataFrame(tall)))
case("collect, 1M rows", function() sum(collect(rows)$x))
case("1,000 columns, in and out", function() sum(collect(createDataFrame(wide))))
case("group and join", function() {
  means <- withColumnRenamed(agg(groupBy(rows, "s"), m = mean(rows$x)), "s", "t")
  count_of(filter(join(rows, means, rows$s == means$t), "x > m"))
})
case("100 calls of withColumn", function() {
  frame <- limit(rows, 10)
  for (n in 1:100) frame <- withColumn(frame, paste0("c", n), frame$x + n)
  ncol(collect(frame))
})
case("dapply", function() count_of(dapply(rows, function(part) part[part$k < 500, c("id", "x")], "id int, x double")))
case("gapply, 1,000 groups", function() {
  sum(collect(gapply(rows, "k", function(key, part) data.frame(k = key[[1]], x = max(part$x)), "k int, x double"))$x)
})
case("spark.lapply, 20 items", function() sum(unlist(spark.lapply(1:20, function(n) n^2))))
case("spark.glm", function() summary(spark.glm(rows, y ~ x + k, family = "gaussian"))$coefficients[2, 1])

sparkR.session.stop()
