"""One module per format of structures. Each has `SUFFIXES` and `read(path, options)`.

All of them are imported to find a reader, so each imports its libraries only when it reads.
"""
