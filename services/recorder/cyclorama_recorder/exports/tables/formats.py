"""Writes a table's batches as CSV or as Parquet."""

import codecs
from collections.abc import Iterable
from typing import IO

import pyarrow as pa
from pyarrow import compute, csv, parquet

# A spreadsheet that parts cells at semicolons ignores our quotes, so a cell may also begin inside a text.
_FORMULA = r"""(^|[;\t\r\n])([ "]*['=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}])"""
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[+-]?\d+)?$"


def defused(texts: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet could run, and before an apostrophe in its place."""
    encoded = texts.dictionary_encode()
    each = encoded.dictionary
    marked = compute.replace_substring_regex(each, _FORMULA, r"\1'\2")
    marked = compute.replace_substring_regex(marked, r"^[\t\r\n]", r"'\0")
    return compute.if_else(compute.match_substring_regex(each, _NEGATIVE_NUMBER), each, marked).take(
        encoded.indices
    )


def write_csv(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Without the byte order mark, Excel does not take it for UTF-8."""
    file.write(codecs.BOM_UTF8 + ",".join(schema.names).encode() + b"\n")
    options = csv.WriteOptions(include_header=False, batch_size=8192)
    for batch in batches:
        columns = [defused(each) if each.type == pa.string() else each for each in batch.columns]
        csv.write_csv(pa.record_batch(columns, schema=schema), file, options)


def write_parquet(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    texts = [field.name for field in schema if field.type == pa.string()]
    with parquet.ParquetWriter(file, schema, compression="zstd", use_dictionary=texts) as writer:
        for batch in batches:
            writer.write_batch(batch)
