"""APPLY CHANGES: turns change events into the rows that their source holds, in whatever order they come."""

from dataclasses import dataclass
from typing import Optional

from pyspark.sql import functions as F
from pyspark.sql import types as T

from . import history, latest
from .edits import OWN_COLUMNS, edits_of, stored_rows
from .events import events_of, require_no_ties
from .expressions import Stop, find, union
from .memory import Memory
from .shape import TRUNCATE, Shape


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
        loaded = events_of(self, rows, shape).localCheckpoint()
        if self.check_ties:
            require_no_ties(shape, loaded)
        has_truncates, has_placeholders = loaded.agg(
            F.bool_or("truncates"), F.bool_or(shape.holds_placeholder())
        ).first()
        events = loaded.where("NOT truncates")
        keys = None if has_truncates else events.select(*shape.key)
        stored = stored_rows(self, table, shape, keys).localCheckpoint()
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

        edits = edits_of(self, shape, table.schema, wanted, stored)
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
