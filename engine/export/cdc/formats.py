"""How records are written in files and messages.

`records` reads files into `_record`, with the `_part` and `_start` that tell their order. `values` gives the rows
again, an expression for each column, and any extra columns that the format has.
"""

import csv
import io
import re
from dataclasses import dataclass
from typing import Optional

from pyspark.sql import functions as F
from pyspark.sql import types as T

from .documents import NEW_COLUMN, member, only_known, parse_object
from .expressions import Stop, column, every, find, some, union
from .storage import Storage, without_globs
from .values import TimeFormats, checked, fitted, parse_text

NULL_WORDS = ["", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A"]


def located(rows, record):
    places = F.col("_metadata.file_path").alias("_part"), F.col("_metadata.file_block_start").alias("_start")
    return rows.select(record.alias("_record"), *places)


def require_known(names, schema, where):
    for name in names:
        if not find(schema, name):
            raise Stop(f"{where}: There is a new column {name}{NEW_COLUMN}")


@dataclass
class JsonLines:
    times: TimeFormats = TimeFormats()

    HAS_OWN_DELETES = False

    def records(self, spark, locations, _schema, _ignore_new):
        lines = spark.read.text([without_globs(location) for location in locations])
        return located(lines.where(F.col("value").rlike(r"\S")), F.col("value"))

    def values(self, records, schema, ignore_new, place):
        records = records.withColumn("_members", parse_object(F.col("_record"), place))
        if not ignore_new:
            records = records.withColumn("_members", only_known(F.col("_members"), schema, place))
        return records, [member(F.col("_members"), field, self.times, place) for field in schema], {}


@dataclass
class Parquet:
    def records(self, spark, locations, schema, ignore_new):
        rows = spark.read.option("mergeSchema", True).parquet(*[without_globs(location) for location in locations])
        if not ignore_new:
            require_known(rows.columns, schema, locations[0])
        return located(rows, F.struct(*[fitted(column, rows.schema, field).alias(field.name) for field in schema]))

    def values(self, records, schema, _ignore_new, _place):
        return records, [F.col("_record")[field.name] for field in schema], {}


@dataclass
class Csv:
    separator: str = ","
    quote: str = '"'
    escape: str = '"'
    header: bool = True
    null_value: Optional[str] = None
    times: TimeFormats = TimeFormats()

    def records(self, spark, locations, schema, ignore_new):
        """Columns match across files by name, so files with one first row are read together."""
        storage, groups = Storage(spark), {}
        for location in locations:
            first = self._first_row(storage.start_of(location))
            groups.setdefault(first if self.header else ("",) * len(first), []).append(location)
        return union([self._read(spark, own, first, schema, ignore_new) for first, own in groups.items()])

    def _first_row(self, text):
        quoting = {"quotechar": self.quote} if self.quote else {"quoting": csv.QUOTE_NONE}
        if self.quote and self.escape != self.quote:
            text = text.replace(self.escape + self.quote, self.quote * 2)
        return tuple(next(csv.reader(io.StringIO(text, newline=""), delimiter=self.separator, **quoting), [""]))

    def _read(self, spark, locations, first, schema, ignore_new):
        if len(first) > 1 and all(cell.startswith(" ") for cell in first[1:]):
            raise Stop(f"{locations[0]} has a space after each separator, which the job cannot read.")
        names = [re.sub(r"\s+", "_", cell.strip()) or f"_c{i}" for i, cell in enumerate(first)]
        if ignore_new and not any(find(schema, name) for name in names):
            if len(names) != len(schema):
                raise Stop(f"{locations[0]} has {len(names)} columns, but the schema has {len(schema)}.")
            names = schema.names
        if not ignore_new:
            require_known(names, schema, locations[0])
        options = {"sep": self.separator, "quote": self.quote, "escape": self.escape, "header": self.header}
        reader = spark.read.options(**options, multiLine=True, mode="FAILFAST", unescapedQuoteHandling="RAISE_ERROR")
        rows = reader.schema(", ".join(f"c{i} STRING" for i in range(len(names))))
        rows = rows.csv([without_globs(location) for location in locations])

        cells = [F.coalesce(f"c{i}", F.lit("")) for i in range(len(names))]
        is_header = every(cell == text for cell, text in zip(cells, first)) & F.lit(self.header and len(first) > 1)
        rows = rows.where(some(F.ltrim(cell) != "" for cell in cells) & ~is_header)
        by_name = {
            name.lower(): F.when(~cell.isin("", self.null_value or ""), cell) for name, cell in zip(names, cells)
        }
        missing = F.lit(None).cast("string")
        return located(rows, F.struct(*[by_name.get(to.name.lower(), missing).alias(to.name) for to in schema]))

    def values(self, records, schema, _ignore_new, place):
        def value(field):
            cell = F.col("_record")[field.name]
            if isinstance(field.dataType, T.StringType):
                return cell
            text = F.when(~F.trim(cell).isin(NULL_WORDS), F.trim(cell))
            return checked(text, parse_text(text, field.dataType, self.times), field.dataType, field.name, place)

        return records, [value(field) for field in schema], {}
