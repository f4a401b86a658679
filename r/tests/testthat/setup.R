# The expected values come from plain R.
sparkR.session("local[2]", sparkConfig = list(spark.sql.session.timeZone = "UTC", spark.ui.port = 0))

cars <- cbind(name = rownames(mtcars), mtcars, row.names = NULL)
df <- createDataFrame(cars)

sorted <- function(data) `rownames<-`(data[do.call(order, unname(data)), , drop = FALSE], NULL)
expect_rows <- function(frame, expected) expect_equal(sorted(collect(frame)), sorted(expected))
