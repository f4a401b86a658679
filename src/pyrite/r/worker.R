# The other end of process.py. A closure takes bytes and gives bytes.
local({
  requests <- file("stdin", "r")
  answers <- file(commandArgs(trailingOnly = TRUE), "w", raw = TRUE)
  bytes_of <- function(path) readBin(path, "raw", file.size(path))

  run <- function(folder) {
    request <- unserialize(bytes_of(file.path(folder, "closure")))
    .libPaths(c(request$libraries, .libPaths()))
    if (dir.exists(request$folder)) setwd(request$folder)
    # A node may lack a package that the function does not use.
    for (package in setdiff(rev(request$packages), .packages())) {
      suppressMessages(suppressWarnings(require(package, character.only = TRUE, quietly = TRUE)))
    }
    unserialize(request$closure)(bytes_of(file.path(folder, "argument")))
  }

  while (length(folder <- readLines(requests, n = 1L))) {
    result <- tryCatch(run(folder), error = identity)
    has_failed <- inherits(result, "error")
    writeBin(if (has_failed) charToRaw(enc2utf8(conditionMessage(result))) else result, file.path(folder, "result"))
    rm(list = ls(globalenv()), envir = globalenv())
    flush(stdout())
    writeLines(if (has_failed) "failed" else "done", answers)
    flush(answers)
  }
})
