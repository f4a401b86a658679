# R functions that run in the workers.

dapply <- function(x, func, schema) {
  as_frame(python_module("pyrite.r")$dapply(py(x), for_tables(func, is_whole = FALSE), unclass(schema)))
}

dapplyCollect <- function(x, func) {
  bound(python_module("pyrite.r")$dapply(py(x), for_tables(func, is_whole = TRUE), NULL))
}

gapply <- function(x, ...) {
  if (inherits(x, "GroupedData")) as_frame(over_groups(x, ...)) else by_columns(gapply, x, ...)
}

gapplyCollect <- function(x, ...) {
  if (inherits(x, "GroupedData")) bound(over_groups(x, ..., schema = NULL)) else by_columns(gapplyCollect, x, ...)
}

by_columns <- function(.apply, x, cols, ...) .apply(groupBy(x, cols), ...)

spark.lapply <- function(list, func) {
  if (!length(list)) return(list())
  run <- match.fun(func)
  closure <- packed(with_values(function(bytes) serialize(run(unserialize(bytes)), NULL), run = run))
  values <- lapply(unname(as.list(list)), serialize, NULL)
  lapply(from_py(python_module("pyrite.r")$lapply(session(), values, closure)), unserialize)
}

# The keys travel as more columns, since they may be expressions.
over_groups <- function(groups, func, schema) {
  frame <- attr(groups, "frame")
  keys <- attr(groups, "keys")
  if (is.null(frame) || !length(keys)) stop("gapply needs the result of groupBy with some columns.", call. = FALSE)
  key_names <- columns(select(frame, keys))
  hidden <- paste0("_pyrite_key", seq_along(keys))
  each_group <- with_values(function(data) {
    rows <- data[-match(hidden, names(data))]
    found <- vctrs::vec_split(rows, stats::setNames(data[hidden], key_names))
    results <- lapply(seq_along(found$val), function(n) run(as.list(vctrs::vec_slice(found$key, n)), found$val[[n]]))
    combine(results)
  }, run = match.fun(func), hidden = hidden, key_names = key_names, combine = combined)
  keyed <- select(frame, "*", Map(alias.Column, keys, hidden))
  python_module("pyrite.r")$gapply(py(keyed), as.list(hidden), for_tables(each_group, is.null(schema)), unclass(schema))
}

# Columns go by position, as in the schema.
combined <- function(results) {
  results <- lapply(results, function(result) if (is.data.frame(result)) result else as.data.frame(result))
  results <- Filter(nrow, results)
  if (!length(results)) return(data.frame())
  if (length(unique(lengths(results))) > 1L) stop("The function's results differ in their numbers of columns.")
  names <- names(results[[1]])
  positions <- paste0("column", seq_along(names))
  stats::setNames(do.call(vctrs::vec_rbind, lapply(unname(results), stats::setNames, positions)), names)
}

bound <- function(frame) combined(lapply(collect(as_frame(frame))$result, unserialize))

for_tables <- function(func, is_whole) {
  packed(with_values(function(bytes) {
    result <- combine(list(run(read(bytes))))
    if (is_whole) serialize(result, NULL) else if (nrow(result)) write(result) else raw()
  }, run = match.fun(func), is_whole = is_whole, read = read_table, write = write_table, combine = combined))
}

# A function of this package's, cut off from it, so that workers need not have the package.
with_values <- function(f, ...) {
  own <- environment(with_values)
  values <- lapply(list(...), function(x) {
    if (is.function(x) && identical(environment(x), own)) environment(x) <- baseenv()
    x
  })
  environment(f) <- list2env(values, parent = baseenv())
  f
}

packed <- function(f) {
  packages <- setdiff(.packages(), c("pyrite", "reticulate"))
  closure <- serialize(self_contained(f), NULL)
  serialize(list(closure = closure, packages = packages, libraries = .libPaths(), folder = getwd()), NULL)
}

# R serialises all of a function's local variables and none of the global ones. This gives it just those that it names,
# and so on for the functions among them. Functions that shared a variable still do.
self_contained <- function(f) {
  originals <- copies <- list()
  is_package <- function(env) isNamespace(env) || identical(env, baseenv()) || identical(env, emptyenv())

  copy_of <- function(env) {
    if (is_package(env)) return(env)
    known <- Position(function(each) identical(each, env), originals)
    if (!is.na(known)) return(copies[[known]])
    copy <- new.env(parent = if (identical(env, globalenv())) env else copy_of(parent.env(env)))
    originals[[length(originals) + 1L]] <<- env
    copies[[length(copies) + 1L]] <<- copy
    copy
  }

  capture <- function(name, env) {
    while (!is_package(env)) {
      copy <- copy_of(env)
      if (exists(name, env, inherits = FALSE) && !exists(name, copy, inherits = FALSE)) {
        value <- tryCatch(list(get(name, env)), error = function(error) NULL) # It may be a missing argument.
        # The name of a SparkDataFrame is often that of a local variable too. It can't be used in a worker.
        if (!is.null(value) && !is_ours(value[[1]])) {
          assign(name, NULL, copy)
          assign(name, cleaned(value[[1]]), copy)
        }
      }
      # A call passes over what is no function, so an outer one of that name may be meant.
      if (is.function(get0(name, env, inherits = FALSE, mode = "function")) || identical(env, globalenv())) return()
      if (exists(name, env, inherits = FALSE) && !exists(name, parent.env(env), mode = "function")) return()
      env <- parent.env(env)
    }
  }

  cleaned <- function(value) {
    if (typeof(value) == "list") return(`attributes<-`(lapply(unclass(value), cleaned), attributes(value)))
    if (typeof(value) != "closure" || is_package(environment(value))) return(value)
    used <- c(all.names(body(value)), unlist(lapply(formals(value), function(x) if (is.language(x)) all.names(x))))
    used <- setdiff(used, c(names(formals(value)), ""))
    globals <- ls(globalenv())
    methods <- globals[sub("\\.[^.]+$", "", globals) %in% used]
    methods <- Filter(function(name) is.function(get(name, globalenv())), methods)
    for (name in c(used, methods)) capture(name, environment(value))
    environment(value) <- copy_of(environment(value))
    attr(value, "srcref") <- NULL
    value
  }

  cleaned(f)
}
