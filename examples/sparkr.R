# A SparkR program: a query, an R function on each group, and a model. Run it with Rscript.
library(pyrite)
sparkR.session()

cars <- createDataFrame(mtcars)
heavy <- filter(cars, cars$wt > 2)
print(collect(arrange(agg(groupBy(heavy, "cyl"), cars = n(heavy$mpg), mpg = mean(heavy$mpg)), "cyl")))

slope <- function(key, rows) data.frame(key, coef(lm(mpg ~ wt, rows))[["wt"]])
showDF(arrange(gapply(cars, "cyl", slope, "cyl double, mpg_per_1000_lb double"), "cyl"))

print(summary(spark.glm(cars, mpg ~ wt + hp)))
sparkR.session.stop()
