"""The endings of the files that specml writes. The command line reads them without any import."""

TABLES = (".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx")
STRUCTURES = (".xyz", ".extxyz", ".sdf", ".smi")
DATASETS = (".h5", ".hdf5")
JCAMP = (".jdx", ".dx", ".jcamp")
PLOTS = (".png", ".svg", ".pdf", ".jpg")
