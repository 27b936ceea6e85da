"""A table's rows as a rule's candidates, and the edits that bring them up to date."""

from typing import NamedTuple

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from .expressions import column, fail, find, same

SEQUENCE, START_AT, END_AT = "_sequence", "__START_AT", "__END_AT"
OWN_COLUMNS = {"columns": [], "sequence": [SEQUENCE], "history": [START_AT, END_AT]}


class Edits(NamedTuple):
    # The table's columns, and `_action`: insert, update or delete.
    rows: DataFrame
    # What identifies a row, and the columns that an edit sets.
    key: list[str]
    columns: list[str]
    counts: dict[str, int]


def stored_rows(rule, table, shape, keys):
    """The table's rows for some keys, or for all. `old` has every column."""

    def parts(name, labels):
        kind = find(table.schema, name).dataType
        values = [column(name)] if len(labels) == 1 else [column(name)[part.name] for part in kind]
        return [value.alias(label) for value, label in zip(values, labels)]

    own = OWN_COLUMNS[rule.sequence_in]
    sequence = [part for name, labels in zip(own, (shape.sequence, shape.end)) for part in parts(name, labels)]
    rows = table.select(
        *[column(to.name).alias(part) for part, to in zip(shape.key, shape.key_fields)],
        *(sequence or [column(name).alias(part) for part, name in zip(shape.sequence, rule.sequence_by)]),
        F.struct(*[column(to.name) for to in shape.row_type]).alias("row"),
        F.struct(*map(column, table.columns)).alias("old"),
    )
    rows = rows.dropna(subset=shape.key) if keys is None else rows.join(keys, shape.key, "left_semi")
    count = F.count("*").over(Window.partitionBy(*(shape.key if shape.tracked is None else shape.identity)))
    problem = fail("The table has more than one row for the key ", F.struct(*shape.key), ".")
    return rows.withColumn("row", F.when(count > 1, problem).otherwise(F.col("row")))


def edits_of(rule, shape, schema, wanted, stored):
    """The difference between the rows that the keys should have and those that they have."""
    is_history, own = shape.tracked is not None, OWN_COLUMNS[rule.sequence_in]
    times = shape.sequence + (shape.end if is_history else [])
    on = shape.identity if is_history else shape.key
    new = wanted.select(*on, F.struct("row", *times).alias("new"))
    pairs = new.join(stored.select(*on, F.struct("row", *times).alias("was"), "old"), on, "full")
    pairs = pairs.where(~same(F.col("new"), F.col("was"), new.schema["new"].dataType))

    def value(to):
        if find(shape.row_type, to.name):
            return F.col("new.row")[to.name]
        if not any(to.name.lower() == name.lower() for name in own):
            return F.col("old")[to.name]
        parts = [F.col("new")[part] for part in (shape.end if to.name.upper() == END_AT else shape.sequence)]
        if len(parts) == 1:
            return parts[0]
        return F.when(parts[0].isNotNull(), F.struct(*[part.alias(f.name) for part, f in zip(parts, to.dataType)]))

    goes = F.col("new").isNull()
    action = F.when(goes, "delete").when(F.col("old").isNull(), "insert").otherwise("update")
    values = [F.when(goes, F.col("old")[to.name]).otherwise(value(to)).alias(to.name) for to in schema]
    rows = pairs.select(*values, action.alias("_action")).localCheckpoint()
    verdicts = {"inserted": "insert", "updated": "update", "deleted": "delete"}
    counts = rows.agg(*[F.count_if(F.col("_action") == own).alias(name) for name, own in verdicts.items()]).first()
    return Edits(rows, rule.keys + ([START_AT] if is_history else []), rule.columns + own, counts.asDict())
