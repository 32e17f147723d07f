"""Files to samples, and samples and predictions to files.

`formats` has a module for each format, `sources` picks one for each input, and `reader` and
`writer` are the ways in. `measured` holds what all instruments' formats share.
"""
