library(testthat)
library(pyrite)

test_check("pyrite")
