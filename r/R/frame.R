# SparkDataFrames and their groups.

frame_method <- function(name) {
  force(name)
  function(x, ...) as_frame(call_py(reticulate::py_get_attr(py(x), name), spread(...)))
}

columns <- function(x) as.character(from_py(py(x)$columns))
dtypes <- function(x) lapply(from_py(py(x)$dtypes), unlist)
schema <- function(x) structType(from_py(py(x)$schema$toDDL()))
printSchema <- function(x) print_from_py(py(x)$printSchema())
explain <- function(x, extended = FALSE) print_from_py(py(x)$explain(extended))

showDF <- function(x, numRows = 20, truncate = TRUE, vertical = FALSE) {
  print_from_py(call_py(py(x)$show, list(numRows, truncate, vertical)))
}

print.SparkDataFrame <- function(x, ...) {
  cat("SparkDataFrame[", paste(vapply(dtypes(x), paste, "", collapse = ":"), collapse = ", "), "]\n", sep = "")
}

str.SparkDataFrame <- function(object, ...) printSchema(object)
names.SparkDataFrame <- columns
`names<-.SparkDataFrame` <- function(x, value) frame_method("toDF")(x, value)
dimnames.SparkDataFrame <- function(x) list(NULL, columns(x))
`dimnames<-.SparkDataFrame` <- function(x, value) frame_method("toDF")(x, value[[2]])
dim.SparkDataFrame <- function(x) c(count(x), length(columns(x)))

# Actions

collect <- function(x, stringsAsFactors = FALSE) {
  data <- read_table(from_py(python_module("pyrite.r")$to_r(py(x)$toArrow())))
  if (stringsAsFactors) data[] <- lapply(data, function(values) if (is.character(values)) factor(values) else values)
  data
}

as.data.frame.SparkDataFrame <- function(x, ...) collect(x)
take <- function(x, num) collect(limit(x, num))
head.SparkDataFrame <- function(x, num = 6L, n = num, ...) take(x, n)
first <- function(x, ...) if (inherits(x, "SparkDataFrame")) take(x, 1) else call_function("first", x, ...)

count <- function(x) {
  if (inherits(x, "GroupedData")) return(as_frame(py(x)$count()))
  if (!inherits(x, "SparkDataFrame")) return(call_function("count", x))
  as.numeric(reticulate::py_str(py(x)$count())) # It may not fit in one of R's integers.
}

createOrReplaceTempView <- function(x, viewName) invisible(from_py(py(x)$createOrReplaceTempView(viewName)))
cache <- function(x) invisible(as_frame(py(x)$cache()))
unpersist <- function(x, blocking = TRUE) invisible(as_frame(py(x)$unpersist(blocking)))

persist <- function(x, newLevel) {
  invisible(as_frame(py(x)$persist(reticulate::py_get_attr(python_module("pyrite")$StorageLevel, newLevel))))
}

# Columns

select <- function(x, ...) frame_method("select")(x, as_columns(...))
selectExpr <- frame_method("selectExpr")
withColumn <- function(x, colName, col) as_frame(py(x)$withColumn(colName, py_lit(col)))
withColumnRenamed <- frame_method("withColumnRenamed")
drop <- masking(base::drop, frame_method("drop"))

mutate <- function(.data, ...) {
  added <- list(...)
  for (position in seq_along(added)) {
    name <- c(names(added)[position], "")[[1]]
    .data <- if (nzchar(name)) withColumn(.data, name, added[[position]]) else select(.data, "*", added[[position]])
  }
  .data
}

transform.SparkDataFrame <- function(`_data`, ...) mutate(`_data`, ...)

rename <- function(x, ...) {
  old <- lapply(list(...), function(each) if (is.character(each)) each else columns(select(x, each)))
  as_frame(py(x)$withColumnsRenamed(stats::setNames(as.list(names(old)), unlist(old))))
}

`$.SparkDataFrame` <- function(x, name) x[[name]]
`$<-.SparkDataFrame` <- function(x, name, value) if (is.null(value)) drop(x, name) else withColumn(x, name, value)
`[[.SparkDataFrame` <- function(x, i) as_column(py(x)$`__getitem__`(quoted(if (is.numeric(i)) columns(x)[[i]] else i)))
`[[<-.SparkDataFrame` <- function(x, i, value) `$<-.SparkDataFrame`(x, if (is.numeric(i)) columns(x)[[i]] else i, value)

`[.SparkDataFrame` <- function(x, i, j, ..., drop = FALSE) {
  if (!missing(i) && !inherits(i, "Column")) {
    if (nargs() > 2L) stop("Rows are chosen with a Column, such as df$age > 21.", call. = FALSE)
    return(x[, i])
  }
  if (!missing(i)) x <- filter(x, i)
  if (missing(j)) return(x)
  x <- select(x, if (is.numeric(j) || is.logical(j)) quoted(columns(x)[j]) else j)
  if (drop && length(columns(x)) == 1L) x[[1]] else x
}

with.SparkDataFrame <- function(data, expr, ...) {
  eval(substitute(expr), sapply(columns(data), function(name) data[[name]], simplify = FALSE), parent.frame())
}

# Rows

where <- function(x, condition) frame_method("filter")(x, condition)
filter <- masking(stats::filter, where)
limit <- function(x, num) frame_method("limit")(x, num)
distinct <- frame_method("distinct")
unique.SparkDataFrame <- function(x, ...) distinct(x)
dropDuplicates <- function(x, ...) as_frame(py(x)$dropDuplicates(if (...length()) spread(...)))
describe <- frame_method("describe")
summary.SparkDataFrame <- function(object, ...) frame_method("summary")(object, ...)
getNumPartitions <- function(x) from_py(py(x)$rdd$getNumPartitions())

coalesce <- function(x, ...) {
  if (inherits(x, "Column")) call_function("coalesce", x, ...) else frame_method("coalesce")(x, ...)
}

repartition <- function(x, numPartitions = NULL, col = NULL, ...) {
  frame_method("repartition")(x, numPartitions, col, ...)
}

subset.SparkDataFrame <- function(x, subset, select, ...) {
  if (!missing(subset)) x <- where(x, subset)
  if (missing(select)) x else x[, select]
}

sample <- masking(base::sample, function(x, withReplacement = FALSE, fraction, seed = NULL) {
  as_frame(py(x)$sample(withReplacement, as.double(fraction), as_argument(seed)))
})

dropna <- function(x, how = c("any", "all"), minNonNulls = NULL, cols = NULL) {
  as_frame(py(x)$dropna(match.arg(how), as_argument(minNonNulls), if (!is.null(cols)) as.list(cols)))
}

fillna <- function(x, value, cols = NULL) as_frame(py(x)$fillna(value, if (!is.null(cols)) as.list(cols)))

arrange <- function(x, ..., decreasing = FALSE, withinPartitions = FALSE) {
  keys <- as_columns(...)
  keys <- Map(function(key, is_reversed) if (is_reversed) desc(key) else key, keys, rep_len(decreasing, length(keys)))
  if (inherits(x, "WindowSpec")) return(as_window(py(x)$orderBy, keys))
  frame_method(if (withinPartitions) "sortWithinPartitions" else "orderBy")(x, keys)
}
orderBy <- arrange

# Two of them

join <- function(x, y, joinExpr = NULL, joinType = "inner") {
  on <- if (is.character(joinExpr)) as.list(joinExpr) else as_argument(joinExpr)
  as_frame(py(x)$join(py(y), on, joinType))
}

crossJoin <- frame_method("crossJoin")
unionAll <- frame_method("union")
union <- masking(base::union, unionAll)
unionByName <- function(x, y, allowMissingColumns = FALSE) frame_method("unionByName")(x, y, allowMissingColumns)
intersect <- masking(base::intersect, frame_method("intersect"))
except <- frame_method("subtract")
alias.SparkDataFrame <- function(object, data, ...) frame_method("alias")(object, data)

rbind.SparkDataFrame <- function(..., deparse.level = 1) {
  if (length(unique(lapply(list(...), columns))) > 1L) stop("rbind needs the same names in each.", call. = FALSE)
  Reduce(unionAll, list(...))
}

# Groups

grouping <- function(name) {
  force(name)
  function(x, ...) {
    keys <- as_columns(...)
    groups <- wrap(call_py(reticulate::py_get_attr(py(x), name), keys), "GroupedData")
    structure(groups, frame = if (name == "groupBy") x, keys = keys)
  }
}

groupBy <- group_by <- grouping("groupBy")
cube <- grouping("cube")
rollup <- grouping("rollup")
print.GroupedData <- function(x, ...) cat("GroupedData\n")

pivot <- function(x, colname, values = NULL) {
  wrap(py(x)$pivot(colname, if (length(values)) as.list(values)), "GroupedData")
}

# `age = "max"` names a function for a column, and `oldest = max(df$age)` a result.
agg <- function(x, ...) {
  items <- list(...)
  by_name <- which(vapply(items, is.character, TRUE))
  items[by_name] <- Map(function(f, name) expr(paste0(f, "(", sub("`*`", "*", quoted(name), fixed = TRUE), ")")),
                        items[by_name], names(items)[by_name])
  if (length(by_name)) names(items)[by_name] <- ""
  frame_method("agg")(x, do.call(as_columns, items))
}
summarize <- agg

Summary.GroupedData <- function(x, ..., na.rm = FALSE) frame_method(.Generic)(x, ...)
mean.GroupedData <- function(x, ...) frame_method("avg")(x, ...)
avg <- function(x, ...) if (inherits(x, "GroupedData")) mean(x, ...) else call_function("avg", x)
