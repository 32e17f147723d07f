"""Write a table that arrives in pieces, in constant memory."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv, ipc, parquet

from specml.errors import InputError
from specml.files import atomic

# A spreadsheet would run a cell that starts like this, unless it is a plain number.
_FORMULA, _NUMBER = r"^[=+\-@\t\r]", r"^[-+](\d*\.?\d*([eE][-+]?\d+)?)$"


def write_table(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Pieces may differ in their text columns, so they wait on disk until all have been seen.

    They wait beside the output, as /tmp may be memory, and in a file that even a kill removes.
    """
    with atomic(path) as temporary, tempfile.TemporaryFile(dir=path.parent) as spool:
        fields: dict[str, pa.Field] = {}
        pieces, values = 0, set()
        for frame in frames:
            table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
            fields |= {field.name: field for field in table.schema}
            numeric = [n for n, field in enumerate(table.schema) if _is_number(field.type)]
            values |= set(table.column_names[min(numeric, default=len(frame.columns)) :])
            with ipc.new_stream(spool, table.schema) as piece:
                piece.write_table(table)
            pieces += 1
        spool.seek(0)
        schema = pa.schema(sorted(fields.values(), key=lambda f: f.name in values))
        tables = (_conformed(ipc.open_stream(spool).read_all(), schema) for _ in range(pieces))
        name = path.name.lower()
        if name.endswith(".parquet"):
            with parquet.ParquetWriter(temporary, schema, use_dictionary=False) as writer:
                for table in tables:
                    writer.write_table(table)
        elif name.endswith(".xlsx"):
            _write_sheet(tables, schema, temporary)
        else:
            with pa.output_stream(temporary, "gzip" if name.endswith(".gz") else None) as stream:
                separator = "\t" if name.endswith(".tsv") else ","
                for number, table in enumerate(tables):
                    options = csv.WriteOptions(include_header=number == 0, delimiter=separator)
                    csv.write_csv(_inert(table), stream, options)


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    present = set(table.column_names)
    columns = [table[f.name] if f.name in present else pa.nulls(len(table), f.type) for f in schema]
    return pa.table(columns, schema=schema)


def _inert(table: pa.Table) -> pa.Table:
    def as_text(cells: pa.Array) -> pa.Array:
        runs = compute.and_not(
            *(compute.match_substring_regex(cells, p) for p in (_FORMULA, _NUMBER))
        )
        return compute.if_else(runs, compute.utf8_replace_slice(cells, 0, 0, "'"), cells)

    columns = [c if _is_number(c.type) else as_text(c) for c in table.columns]
    return pa.table(columns, as_text(pa.array(table.column_names)).to_pylist())


def _write_sheet(tables: Iterator[pa.Table], schema: pa.Schema, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("specml")

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        text.data_type = "s"  # never a formula
        return text

    sheet.append([cell(name) for name in schema.names])
    rows = 1
    for table in tables:
        if (rows := rows + len(table)) > 2**20 or len(schema) > 2**14:
            raise InputError("the table is too large for a spreadsheet: write CSV or Parquet")
        for row in zip(*table.to_pydict().values(), strict=True):
            sheet.append([cell(value) for value in row])
    book.save(path)
