"""Numbers a batch's records in their order of arrival, without sorting them or gathering them in one task."""

import json

from pyspark.sql import functions as F

from .expressions import fail, find

# Breaks ties between events with one sequence: the later arrival wins.
ARRIVAL = "_arrival"


def numbered(spark, records, order, counted):
    """Adds ARRIVAL, which goes on from `counted`, and `_number`, which counts from 1 in each `_part`.

    `records` has `_part`, a file or a partition, and `_start`. Rows that share both are a run that one task read in
    order. `order` gives a part's sort key. Also gives how many records there are.
    """
    frozen = records.withColumn("_row", F.monotonically_increasing_id()).localCheckpoint()
    runs = frozen.groupBy("_part", "_start").agg(F.min("_row").alias("first"), F.count("*").alias("size")).collect()
    shifts, total, in_part = [], 0, {}
    for part, start, first, size in sorted(runs, key=lambda run: (order(run[0]), run[1])):
        before = in_part.get(part, 0)
        shifts.append({"_part": part, "_start": start, "_all": total - first, "_own": before - first})
        in_part[part] = before + size
        total += size
    table = small_table(spark, shifts, "_part STRING, _start BIGINT, _all BIGINT, _own BIGINT")
    numbers = {ARRIVAL: F.col("_row") + F.col("_all") + counted + 1, "_number": F.col("_row") + F.col("_own") + 1}
    return frozen.join(table, ["_part", "_start"]).withColumns(numbers), total


def small_table(spark, rows, columns):
    """As a constant, since createDataFrame would need Python on the executors."""
    listed = F.from_json(F.lit(json.dumps(rows)), f"ARRAY<STRUCT<{columns}>>")
    return F.broadcast(spark.range(0, 1, 1, 1).select(F.inline(listed)))


def with_extras(records, source, values, extras):
    """The source's columns, and those of `extras` that the job asks for. The source's own win."""
    schema = source.schema
    if source.stop_at_deletes:
        problem = fail(extras["_origin"], ": The record is a delete, but the job's SQL does not look at _op.")
        records = records.where(F.when(extras["_op"].isin("d", "t"), problem).otherwise(True))
    added = [extras[name].alias(name) for name in source.extras if not find(schema, name)]
    return records.select(*[value.alias(field.name) for field, value in zip(schema, values)], *added)
