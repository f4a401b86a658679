"""The file formats of RDDs: the operators that read them, and the functions that write them."""
