"""One module per format of structures. Each has `SUFFIXES` and `read(path, options)`.

With `ONE_RECORD`, a folder of such files is read in parallel, and a bad one stops no other.
All of them are imported to find a reader, so each imports its libraries only when it reads.
"""
