"""Decision trees on histograms. One grower serves single trees, forests and boosting.

`binning` turns features into small codes, `grower` grows a `Grove` of nodes on them, and `ensembles` turns that into
`Trees`, which models keep and predict with.
"""
