"""One module or package per format. Each has `SUFFIXES` and `read(path, options)`.

With `ONE_RECORD`, a folder of such files is read in parallel, and a bad one stops no other.
With `ONLY_SPECTRA`, such files are passed over in a folder of structures.
All of them are imported to find a reader, so each imports its libraries only when it reads.
"""
