"""APPLY CHANGES: turns change events into the rows that their source holds, in whatever order they come."""

from dataclasses import dataclass
from typing import NamedTuple, Optional

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from . import history, latest
from .arrival import ARRIVAL
from .expressions import Stop, column, comparable, fail, find, same, some, union
from .memory import Memory
from .shape import TRUNCATE, Shape
from .values import convert, fitted

SEQUENCE, START_AT, END_AT = "_sequence", "__START_AT", "__END_AT"
OWN_COLUMNS = {"columns": [], "sequence": [SEQUENCE], "history": [START_AT, END_AT]}


class Edits(NamedTuple):
    # The table's columns, and `_action`: insert, update or delete.
    rows: DataFrame
    # What identifies a row, and the columns that an edit sets.
    key: list[str]
    columns: list[str]
    counts: dict[str, int]


@dataclass
class Rule:
    """Conditions and the sequence are Spark SQL over the job's query."""

    keys: list[str]
    # Each part's label and expression. The highest wins, and on a tie the later arrival.
    sequence_by: dict[str, str]
    columns: list[str]
    # Where a row keeps its sequence: in its own "columns", in the column "sequence", or as "history".
    sequence_in: str
    # What the expressions call the query's rows.
    alias: Optional[str] = None
    where: Optional[str] = None
    delete_when: Optional[str] = None
    truncate_when: Optional[str] = None
    ignore_null_updates: bool = False
    # Text that means "this column did not change".
    unchanged_placeholder: Optional[str] = None
    # For SCD type 2, the columns whose change opens a version.
    track_history_on: Optional[list[str]] = None
    # For a query whose rows may not each have their own place in the order of arrival.
    check_ties: bool = False

    def plan(self, spark, rows, target, sidecar):
        """Gives the commits to make, what changes in the sidecar, and how many rows change."""
        table = target.read(spark)
        shape = self._shape(table.schema)
        memory = Memory(sidecar, shape, self.sequence_in)
        loaded = self._events(rows, shape).localCheckpoint()
        if self.check_ties:
            require_no_ties(shape, loaded)
        has_truncates, has_placeholders = loaded.agg(F.bool_or("truncates"), F.bool_or(shape.holds_placeholder())).first()
        events = loaded.where("NOT truncates")
        keys = None if has_truncates else events.select(*shape.key)
        stored = self._stored(table, shape, keys).localCheckpoint()
        recalled = memory.recall(keys).localCheckpoint()

        if shape.tracked is not None:
            if has_truncates:
                raise Stop("A truncate event with SCD type 2 is not supported. Leave such events out with WHERE.")
            wanted, notes, current = history.resolve(shape, events, stored, recalled)
        else:
            earlier = memory.truncate()
            known = [] if earlier is None else [earlier.withColumn("id", F.lit(TRUNCATE))]
            known += [loaded.where("truncates").select(*shape.sequence, "id")] if has_truncates else []
            truncates = union(known) if known else None
            partial = shape.ignore_nulls or has_placeholders or not recalled.where("kind = 'fragment'").isEmpty()
            wanted, notes, current = latest.resolve(shape, events, stored, recalled, truncates, partial)
            if has_truncates:
                memory.note_truncates(truncates)

        edits = self._edits(shape, table.schema, wanted, stored)
        memory.update(notes, current)
        return target.edit(spark, edits), {"rule": memory.state}, edits.counts

    def _shape(self, schema):
        own = [find(schema, name) for name in OWN_COLUMNS[self.sequence_in]]
        if not own:
            kinds = [find(schema, name).dataType for name in self.sequence_by]
        else:
            kinds = [own[0].dataType] if len(self.sequence_by) == 1 else [part.dataType for part in own[0].dataType]
        return Shape(
            key_fields=[find(schema, name) for name in self.keys],
            sequence_fields=[T.StructField(name, kind) for name, kind in zip(self.sequence_by, kinds)],
            row_type=T.StructType([find(schema, name) for name in self.columns]),
            ignore_nulls=self.ignore_null_updates,
            placeholder=self.unchanged_placeholder,
            tracked=self.track_history_on,
        )

    def _events(self, rows, shape):
        """The key, the sequence, `id`, `truncates`, and `row`, which is null unless the event is an upsert."""
        rows = rows.alias(self.alias) if self.alias else rows
        rows = rows.where(self.where) if self.where else rows
        tests = [F.coalesce(F.expr(test or "false"), F.lit(False)) for test in (self.truncate_when, self.delete_when)]
        judged = rows.select(
            F.struct(*[column(name) for name in self.columns]).alias("event"),
            tests[0].alias("truncates"),
            tests[1].alias("deletes"),
            (F.col(ARRIVAL) if find(rows.schema, ARRIVAL) else F.lit(0).cast("long")).alias("id"),
            *[F.expr(text).alias(part) for part, text in zip(shape.sequence, self.sequence_by.values())],
        )

        def value(to):
            return fitted(lambda name: F.col("event")[name], judged.schema["event"].dataType, to)

        def key_part(to):
            is_text = isinstance(to.dataType, (T.StringType, T.BinaryType))
            is_blank = value(to).isNull() | (F.length(value(to)) == 0 if is_text else F.lit(False))
            problem = fail(f"An event's key column {to.name} is null or empty.")
            return F.when(F.col("truncates"), None).when(is_blank, problem).otherwise(value(to))

        def sequence_part(part, to):
            kind, problem = judged.schema[part].dataType, fail(f"An event's sequence {to.name} is null.")
            return F.when(holds_null(F.col(part), kind), problem).otherwise(convert(F.col(part), kind, to.dataType, to.name))

        row = F.struct(*[value(to).alias(to.name) for to in shape.row_type])
        return judged.select(
            *[key_part(to).alias(part) for part, to in zip(shape.key, shape.key_fields)],
            *[sequence_part(part, to).alias(part) for part, to in zip(shape.sequence, shape.sequence_fields)],
            "id",
            "truncates",
            # Only a delete's key counts, so nothing else in it can fail the batch.
            F.when(~F.col("truncates") & ~F.col("deletes"), row).alias("row"),
        )

    def _stored(self, table, shape, keys):
        """The table's rows for some keys, or for all. `old` has every column."""

        def parts(name, labels):
            kind = find(table.schema, name).dataType
            values = [column(name)] if len(labels) == 1 else [column(name)[part.name] for part in kind]
            return [value.alias(label) for value, label in zip(values, labels)]

        own = OWN_COLUMNS[self.sequence_in]
        sequence = [part for name, labels in zip(own, (shape.sequence, shape.end)) for part in parts(name, labels)]
        rows = table.select(
            *[column(to.name).alias(part) for part, to in zip(shape.key, shape.key_fields)],
            *(sequence or [column(name).alias(part) for part, name in zip(shape.sequence, self.sequence_by)]),
            F.struct(*[column(to.name) for to in shape.row_type]).alias("row"),
            F.struct(*map(column, table.columns)).alias("old"),
        )
        rows = rows.dropna(subset=shape.key) if keys is None else rows.join(keys, shape.key, "left_semi")
        count = F.count("*").over(Window.partitionBy(*(shape.key if shape.tracked is None else shape.identity)))
        problem = fail("The table has more than one row for the key ", F.struct(*shape.key), ".")
        return rows.withColumn("row", F.when(count > 1, problem).otherwise(F.col("row")))

    def _edits(self, shape, schema, wanted, stored):
        """The difference between the rows that the keys should have and those that they have."""
        is_history, own = shape.tracked is not None, OWN_COLUMNS[self.sequence_in]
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
        return Edits(rows, self.keys + own[:1] * is_history, self.columns + own, counts.asDict())


def holds_null(value, kind):
    if isinstance(kind, T.StructType):
        return some(holds_null(value[field.name], field.dataType) for field in kind)
    return value.isNull()


def require_no_ties(shape, events):
    """Spark would choose at random between rows that come from a table, an aggregate or one record."""
    distinct = events.select(*shape.identity, "id", comparable(F.col("row"), shape.row_type)).distinct()
    tied = distinct.groupBy(*shape.identity, "id").count().where("count > 1").first()
    if tied:
        key = ", ".join(str(tied[part]) for part in shape.key)
        raise Stop(f"Two different events for the key {key} tie, and have no order of arrival. Add to SEQUENCE BY.")
