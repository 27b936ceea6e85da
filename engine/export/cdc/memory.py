"""What a rule remembers beside the rows: tombstones, the newest truncate, and events that left no row of their own."""

import re

from pyspark.sql import Window
from pyspark.sql import functions as F

from .expressions import Stop, column, comparable, union
from .sidecar import stored_fields
from .values import fitted

# Past this many files, a write merges them into one.
MAX_FILES = 12


class Memory:
    def __init__(self, sidecar, shape, home):
        self.sidecar, self.shape = sidecar, shape
        self.fields = shape.memory_fields()
        saved = sidecar.content.get("rule")
        own = {
            "key": [field.name for field in shape.key_fields],
            "sequence": stored_fields(shape.sequence_fields),
            "home": home,
        }
        if saved:
            require_same_rule(saved, own, shape)
        self.state = {
            "memory": [],
            **(saved or {}),
            **own,
            **({} if shape.tracked is None else {"tracked": shape.tracked}),
        }

    def _shaped(self, rows, fields=None):
        return rows.select([fitted(column, rows.schema, to).alias(to.name) for to in fields or self.fields])

    def recall(self, keys=None):
        """Each file has the whole memory of the keys that it holds, so the newest to hold a key speaks for it."""
        if not self.state["memory"]:
            return self._shaped(self.sidecar.spark.range(0).limit(0))
        files = [self._shaped(self.sidecar.read_rows(name)) for name in self.state["memory"]]
        rows = union([own.withColumn("age", F.lit(-i)) for i, own in enumerate(files)])
        if keys is not None:
            rows = rows.join(keys, self.shape.key, "left_semi")
        newest = F.min("age").over(Window.partitionBy(*self.shape.key))
        return rows.withColumn("newest", newest).where("age = newest").drop("age", "newest")

    def update(self, wanted, current):
        """Writes all of `wanted` for the keys where it differs from `current`."""
        key, wanted = self.shape.key, self._shaped(wanted)
        entry = F.struct(*[comparable(F.col(field.name), field.dataType).alias(field.name) for field in self.fields])
        sides = [
            rows.select(*key, entry.alias("entry"), F.lit(n).alias("n")) for rows, n in ((wanted, 1), (current, -1))
        ]
        differing = union(sides).groupBy(*key, "entry").agg(F.sum("n").alias("n")).where("n <> 0")
        changed = wanted.join(differing, key, "left_semi").localCheckpoint()
        if changed.isEmpty():
            return
        kept = self.state["memory"]
        if len(kept) >= MAX_FILES:
            kept, changed = [], self.recall().join(changed, key, "left_anti").unionByName(changed)
        self.state["memory"] = [*kept, self.sidecar.write_rows(changed)]

    def truncate(self):
        """The sequence of the newest truncate so far, as one row, if there was one."""
        name, parts = self.state.get("truncate"), [f for f in self.fields if f.name in self.shape.sequence]
        return self._shaped(self.sidecar.read_rows(name), parts) if name else None

    def note_truncates(self, truncates):
        newest = truncates.orderBy(*self.shape.best_first()).limit(1)
        self.state["truncate"] = self.sidecar.write_rows(newest.select(*self.shape.sequence))


def require_same_rule(saved, own, shape):
    """What was stored under one key or sequence cannot be compared with another."""

    def spelling(state):
        sequence = [re.sub(r"[\s`]", "", part["name"]).lower() for part in state["sequence"]]
        return [name.lower() for name in state["key"]], sequence, state["home"]

    remembers = saved["memory"] or "truncate" in saved
    is_free = not remembers and saved["home"] == own["home"] == "columns"
    tracks_less = not {name.lower() for name in saved.get("tracked", [])} <= {
        name.lower() for name in shape.tracked or []
    }
    if not is_free and (spelling(saved) != spelling(own) or tracks_less):
        raise Stop("The table was built by a rule with another key, sequence or history. Export the job again.")
