# The way to Python. Each of our objects is a list whose one element is a Python object.

state <- new.env()

python_module <- function(name) {
  if (is.null(state$modules[[name]])) {
    loadNamespace("arrow") # First, or Python may load an OpenSSL that is too old for it.
    find_python()
    state$modules[[name]] <- reticulate::import(name, convert = FALSE)
  }
  state$modules[[name]]
}

# Left alone, reticulate might download a Python of its own, which would not have Pyrite.
find_python <- function() {
  advice <- "Put the command `pyrite` on the PATH, or set RETICULATE_PYTHON to a Python that has Pyrite."
  if (!reticulate::py_available() && !nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
    command <- Sys.which("pyrite")
    if (!nzchar(command)) stop("Pyrite was not found. ", advice, call. = FALSE)
    reticulate::use_python(file.path(dirname(normalizePath(command)), "python"), required = TRUE)
  }
  if (!reticulate::py_module_available("pyrite")) {
    stop(reticulate::py_exe(), " has no Pyrite. ", advice, call. = FALSE)
  }
}

sql_functions <- function() python_module("pyrite.sql.functions")

wrap <- function(object, class) structure(list(object), class = c(class, "pyrite_object"))
py <- function(x) .subset2(x, 1L)
from_py <- function(object) reticulate::py_to_r(object)
as_frame <- function(object) wrap(object, "SparkDataFrame")
as_column <- function(object) wrap(object, "Column")
is_ours <- function(x) inherits(x, "pyrite_object")

# R writes 2 for a double, where Python wants a count.
as_argument <- function(x) {
  if (is_ours(x)) return(py(x))
  is_count <- is.double(x) && !is.object(x) && length(x) == 1L && isTRUE(x == round(x) && abs(x) < 2^31)
  if (is_count) as.integer(x) else x
}

call_py <- function(f, arguments) do.call(f, lapply(arguments, as_argument))

# The arguments, with those that are plain lists or vectors of names spread out.
spread <- function(...) {
  parts <- lapply(list(...), function(x) if (is_ours(x)) list(x) else as.list(x))
  c(list(), do.call(c, parts))
}

# Options and settings, as Spark spells their values.
as_options <- function(options) {
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    stop("Each option needs a name.", call. = FALSE)
  }
  lapply(Filter(Negate(is.null), options), function(x) {
    if (is.logical(x)) tolower(x) else format(x, scientific = FALSE, digits = 15)
  })
}

print_from_py <- function(call) cat(reticulate::py_capture_output(call, "stdout"), sep = "")

# A function that takes the name of one of R's own, and leaves all other arguments to that.
masking <- function(theirs, ours) {
  function(...) if (...length() && is_ours(..1)) ours(...) else theirs(...)
}

# The workers run these two as well, so they use nothing of this package.
read_table <- function(bytes) {
  old <- options(arrow.int64_downcast = FALSE)
  on.exit(options(old))
  table <- arrow::read_ipc_stream(bytes, as_data_frame = FALSE)
  as_rows <- function(columns, count) {
    structure(lapply(columns, plain), class = "data.frame", row.names = .set_row_names(count))
  }
  plain <- function(values) {
    if (is.data.frame(values)) return(as_rows(values, nrow(values)))
    if (inherits(values, "vctrs_vctr") && is.list(values)) lapply(values, plain) else values
  }
  as_rows(stats::setNames(lapply(table$columns, as.vector), names(table)), table$num_rows)
}

write_table <- function(data) arrow::write_to_raw(data, format = "stream")
