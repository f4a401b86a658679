# The session, and the ways to a SparkDataFrame.

sparkR.session <- function(master = "", appName = "SparkR", sparkHome = NULL, sparkConfig = list(),
                           sparkJars = "", sparkPackages = "", enableHiveSupport = TRUE, ...) {
  settings <- c(list(...), sparkConfig)
  if (is.null(active_session())) {
    defaults <- list(spark.app.name = appName, spark.r.command = file.path(R.home("bin"), "Rscript"))
    settings <- utils::modifyList(c(defaults, if (nzchar(master)) list(spark.master = master)), settings)
  }
  builder <- python_module("pyrite.sql")$SparkSession$builder
  invisible(builder$config(map = reticulate::dict(as_options(settings)))$getOrCreate())
}

active_session <- function() {
  found <- python_module("pyrite.sql")$SparkSession$getActiveSession()
  if (!inherits(found, "python.builtin.NoneType")) found
}

session <- function() {
  found <- active_session()
  if (is.null(found)) stop("There is no session. Call sparkR.session() first.", call. = FALSE)
  found
}

sparkR.session.stop <- function() {
  if (!is.null(found <- active_session())) found$stop()
  invisible(NULL)
}
sparkR.stop <- sparkR.session.stop

sparkR.version <- function() from_py(session()$version)
sparkR.uiWebUrl <- function() c(from_py(session()$sparkContext$uiWebUrl), NA_character_)[[1]]

sparkR.conf <- function(key, defaultValue) {
  conf <- session()$conf
  if (missing(key)) return(from_py(conf$getAll))
  stats::setNames(list(from_py(if (missing(defaultValue)) conf$get(key) else conf$get(key, defaultValue))), key)
}

# A schema is its DDL text.
structField <- function(x, type, nullable = TRUE) {
  synonyms <- c(numeric = "double", character = "string", logical = "boolean", raw = "binary")
  type <- if (type %in% names(synonyms)) synonyms[[type]] else type
  structure(paste0(quoted(x), " ", type, if (!nullable) " NOT NULL"), class = "structField")
}

structType <- function(x, ...) structure(paste(c(x, ...), collapse = ", "), class = "structType")
print.structType <- function(x, ...) cat(x, "\n", sep = "")

quoted <- function(name) paste0("`", gsub("`", "``", name, fixed = TRUE), "`")

createDataFrame <- function(data, schema = NULL, samplingRatio = 1, numPartitions = NULL) {
  if (!is.data.frame(data)) data <- rows_as_data_frame(data)
  is_ddl <- inherits(schema, "structType") || (is.character(schema) && length(schema) == 1L && grepl(" ", schema))
  if (!is.null(schema) && !is_ddl) {
    if (length(schema) != ncol(data)) stop("The schema needs a name for each column.", call. = FALSE)
    names(data) <- unlist(schema)
  }
  if (!is_ddl && any(grepl(".", names(data), fixed = TRUE))) {
    warning("Dots in column names have become underscores.", call. = FALSE)
    names(data) <- gsub(".", "_", names(data), fixed = TRUE)
  }
  spark <- session()
  table <- python_module("pyrite.r")$from_r(write_table(data))
  frame <- spark$createDataFrame(table, if (is_ddl) unclass(schema))
  as_frame(if (is.null(numPartitions)) frame else frame$repartition(as.integer(numPartitions)))
}
as.DataFrame <- createDataFrame

rows_as_data_frame <- function(rows) {
  rows <- lapply(rows, function(row) {
    cells <- lapply(as.list(row), function(x) if (is.null(x)) NA else if (length(x) == 1L) x else list(x))
    if (is.null(names(cells))) names(cells) <- paste0("_", seq_along(cells))
    vctrs::new_data_frame(cells, n = 1L)
  })
  do.call(vctrs::vec_rbind, unname(rows))
}

sql <- function(sqlQuery) as_frame(session()$sql(sqlQuery))
tableToDF <- function(tableName) as_frame(session()$table(tableName))
dropTempView <- function(viewName) from_py(session()$catalog$dropTempView(viewName))

read.df <- function(path = NULL, source = NULL, schema = NULL, na.strings = "NA", ...) {
  options <- as_options(list(...))
  if (identical(source, "csv") && is.null(options$nullValue)) options$nullValue <- na.strings
  paths <- if (!is.null(path)) as.list(path.expand(path))
  as_frame(do.call(session()$read$load, c(list(paths, source, unclass(schema)), options)))
}
loadDF <- read.df
read.json <- function(path, ...) read.df(path, "json", ...)
read.orc <- function(path, ...) read.df(path, "orc", ...)
read.parquet <- function(path, ...) read.df(path, "parquet", ...)
read.text <- function(path, ...) read.df(path, "text", ...)

write.df <- function(df, path = NULL, source = NULL, mode = "error", partitionBy = NULL, ...) {
  columns <- if (!is.null(partitionBy)) as.list(partitionBy)
  arguments <- list(if (!is.null(path)) path.expand(path), source, mode, columns)
  do.call(py(df)$write$save, c(arguments, as_options(list(...))))
  invisible(NULL)
}
saveDF <- write.df
write.json <- function(x, path, ...) write.df(x, path, "json", ...)
write.orc <- function(x, path, ...) write.df(x, path, "orc", ...)
write.parquet <- function(x, path, ...) write.df(x, path, "parquet", ...)
write.text <- function(x, path, ...) write.df(x, path, "text", ...)

saveAsTable <- function(df, tableName, source = NULL, mode = "error", ...) {
  do.call(py(df)$write$saveAsTable, c(list(tableName, source, mode), as_options(list(...))))
  invisible(NULL)
}
