# Columns, their operators, and the functions of columns.

column <- function(x) as_column(sql_functions()$col(x))
expr <- function(x) as_column(sql_functions()$expr(x))

lit <- function(x) {
  if (inherits(x, "Column")) return(x)
  if (length(x) > 1L && !is.raw(x)) stop("A literal is one value, not ", length(x), ".", call. = FALSE)
  f <- sql_functions()
  if (!length(x) || (is.na(x[[1]]) && !is.nan(x[[1]]))) return(as_column(f$lit(NULL)))
  if (inherits(x, "Date")) return(as_column(f$lit(format(x))$cast("date")))
  if (inherits(x, "POSIXt")) return(as_column(f$timestamp_micros(f$lit(round(as.numeric(x) * 1e6))$cast("bigint"))))
  if (inherits(x, "integer64")) return(as_column(f$lit(format(x))$cast("bigint")))
  as_column(f$lit(if (is.factor(x)) as.character(x) else unname(x)))
}

py_lit <- function(x) py(lit(x))

# Names, and named arguments, which become aliases.
as_columns <- function(...) {
  items <- spread(...)
  columns <- lapply(items, function(x) if (is.character(x)) column(x) else lit(x))
  named <- which(nzchar(names(items)))
  columns[named] <- Map(alias.Column, columns[named], names(items)[named])
  unname(columns)
}

operators <- c(
  "+" = "add", "-" = "sub", "*" = "mul", "/" = "truediv", "%%" = "mod", "^" = "pow", "&" = "and", "|" = "or",
  "==" = "eq", "!=" = "ne", "<" = "lt", "<=" = "le", ">" = "gt", ">=" = "ge"
)

Ops.Column <- function(e1, e2) {
  if (missing(e2)) return(switch(.Generic, "+" = e1, "-" = as_column(py(e1)$`__neg__`()), not(e1)))
  if (.Generic == "%/%") return(floor(e1 / e2))
  as_column(reticulate::py_get_attr(py_lit(e1), paste0("__", operators[[.Generic]], "__"))(py_lit(e2)))
}

# Beside a Date, a time or a factor, which have operators of their own.
chooseOpsMethod.Column <- function(x, y, mx, my, cl, reverse) TRUE

Math.Column <- function(x, ...) {
  if (.Generic == "log" && ...length()) return(log(x) / log(lit(..1)))
  name <- switch(.Generic, ceiling = "ceil", sign = "signum", .Generic)
  if (name %in% c("trunc", "signif", "gamma", "lgamma") || startsWith(name, "cum")) {
    stop("There is no ", name, " of a Column.", call. = FALSE)
  }
  call_function(name, x, ...)
}

Summary.Column <- function(..., na.rm = FALSE) {
  if (...length() != 1L) stop(.Generic, " of a Column takes one argument.", call. = FALSE)
  call_function(switch(.Generic, all = "bool_and", any = "bool_or", prod = "product", .Generic), ..1)
}

mean.Column <- function(x, ...) call_function("avg", x)
is.na.Column <- function(x) isNull(x)
is.nan.Column <- function(x) call_function("isnan", x)
alias.Column <- function(object, data, ...) as_column(py(object)$alias(data))
print.Column <- function(x, ...) cat(reticulate::py_repr(py(x)), "\n", sep = "")

call_function <- function(name, ...) as_column(call_py(reticulate::py_get_attr(sql_functions(), name), list(...)))

sql_function <- function(name) {
  force(name)
  function(...) call_function(name, ...)
}

column_method <- function(name) {
  force(name)
  function(x, ...) as_column(call_py(reticulate::py_get_attr(py(x), name), list(...)))
}

same_names <- c(
  "add_months", "approx_count_distinct", "array_contains", "array_distinct", "array_join", "bround", "ceil",
  "collect_list", "collect_set", "concat", "concat_ws", "corr", "count_distinct", "covar_pop", "covar_samp",
  "current_date", "current_timestamp", "date_add", "date_format", "date_sub", "date_trunc", "datediff", "dayofmonth",
  "dayofweek", "dayofyear", "dense_rank", "element_at", "explode", "explode_outer", "format_number", "from_unixtime",
  "greatest", "hash", "hour", "initcap", "instr", "isnan", "kurtosis", "last", "last_day", "lead", "least", "lower",
  "lpad", "ltrim", "md5", "minute", "monotonically_increasing_id", "month", "months_between", "ntile", "percent_rank",
  "percentile_approx", "pmod", "posexplode", "quarter", "rand", "randn", "regexp_extract", "regexp_replace", "reverse",
  "row_number", "rpad", "rtrim", "second", "sha1", "sha2", "size", "skewness", "sort_array", "stddev", "stddev_pop",
  "stddev_samp", "struct", "sum_distinct", "to_date", "to_json", "to_timestamp", "translate", "trim", "unix_timestamp",
  "upper", "var_pop", "var_samp", "variance", "weekofyear", "year"
)
other_names <- c(
  countDistinct = "count_distinct", create_array = "array", create_map = "create_map", n = "count",
  n_distinct = "count_distinct", split_string = "split"
)
method_names <- c("asc", "cast", "contains", "desc", "getField", "getItem", "isNotNull", "isNull", "like", "rlike")

for (name in same_names) assign(name, sql_function(name))
for (name in names(other_names)) assign(name, sql_function(other_names[[name]]))
for (name in method_names) assign(name, column_method(name))
rm(name)

not <- column_method("__invert__")
isNaN <- is.nan.Column
between <- function(x, bounds) x >= bounds[[1]] & x <= bounds[[2]]
when <- function(condition, value) as_column(sql_functions()$when(py(condition), py_lit(value)))
otherwise <- function(x, value) as_column(py(x)$otherwise(py_lit(value)))
`%<=>%` <- function(x, value) as_column(py(x)$eqNullSafe(py_lit(value)))

ifelse <- masking(base::ifelse, function(test, yes, no) otherwise(when(test, yes), no))
substr <- masking(base::substr, function(x, start, stop) column_method("substr")(x, start, stop - start + 1))
startsWith <- masking(base::startsWith, column_method("startswith"))
endsWith <- masking(base::endsWith, column_method("endswith"))
sd <- masking(stats::sd, sql_function("stddev"))
var <- masking(stats::var, sql_function("variance"))
lag <- masking(stats::lag, sql_function("lag"))
rank <- function(...) if (...length()) base::rank(...) else call_function("rank")

`%in%` <- function(x, table) {
  if (is_ours(x)) as_column(py(x)$isin(lapply(unname(as.list(table)), py_lit))) else base::`%in%`(x, table)
}

as_window <- function(f, arguments) wrap(call_py(f, arguments), "WindowSpec")
windowPartitionBy <- function(...) as_window(python_module("pyrite.sql")$Window$partitionBy, spread(...))
windowOrderBy <- function(...) as_window(python_module("pyrite.sql")$Window$orderBy, spread(...))
rowsBetween <- function(x, start, end) as_window(py(x)$rowsBetween, list(start, end))
over <- column_method("over")
