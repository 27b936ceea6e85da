"""SCD type 2: a key's versions are rebuilt from every event known for it, so a late one slots in where it belongs.

Stored versions stand for the events that opened and closed them. Memory holds the others.
"""

from pyspark.sql import Window
from pyspark.sql import functions as F

from .expressions import find, same, some, union


def resolve(shape, events, stored, memory):
    """Gives the versions that the keys should have, and their memory as it should be and as it is."""
    key, identity = shape.key, shape.identity
    ends = [F.col(end).alias(part) for end, part in zip(shape.end, shape.sequence)]
    remembered = memory.where("kind = 'event'").join(stored, key, "left_semi")
    # At one sequence the higher id wins, so a remembered event beats what a version only implies.
    candidates = [
        events.select(*identity, "row", "id"),
        memory.where("kind = 'tombstone'").select(*identity, F.lit(-1).alias("id")),
        remembered.select(*identity, "row", F.lit(-1).alias("id")),
        stored.select(*identity, "row", F.lit(-2).alias("id")),
        stored.where("e0 IS NOT NULL").select(*key, *ends, F.lit(-3).alias("id")),
    ]
    place = F.row_number().over(Window.partitionBy(*identity).orderBy(F.desc("id")))
    timeline = timeline_of(shape, union(candidates).withColumn("place", place).where("place = 1")).localCheckpoint()

    versions = timeline.where("opens").select(*identity, *shape.end, F.col("final").alias("row"))
    is_implied = F.col("opens") & same(F.col("row"), F.col("final"), shape.row_type)
    kind = F.when(F.col("gone"), "tombstone").otherwise("event")
    needed = timeline.where(~is_implied).select(*identity, kind.alias("kind"), "row")
    # An empty fragment replaces the memory of a key that no longer needs any.
    cleared = memory.join(needed, key, "left_anti").select(*key, F.lit("fragment").alias("kind")).distinct()
    return versions, union([needed, cleared]), memory


def timeline_of(shape, moments):
    """Adds each event's `state`, whether it `opens` a version, and that version's `final` row and end."""
    line = Window.partitionBy(*shape.key).orderBy(*shape.sequence)
    gone, state, previous, opens = map(F.col, ("gone", "state", "previous", "opens"))
    steps = moments.withColumn("gone", F.col("row").isNull())
    steps = steps.withColumns({"step": F.row_number().over(line), "life": F.count_if(gone).over(line)})

    life = Window.partitionBy(*shape.key, "life").orderBy("step")
    folded = shape.fold(lambda leaf: F.max_by(leaf.value, F.when(~gone & leaf.given, F.col("step"))).over(life))
    tracked = [find(shape.row_type, name) for name in shape.tracked]
    differs = some(~same(state[field.name], previous[field.name], field.dataType) for field in tracked)
    is_boundary = opens | gone
    # Backwards, since Spark takes quadratic time over a frame that ends at the partition's end.
    later = Window.partitionBy(*shape.key).orderBy(F.desc("step")).rowsBetween(Window.unboundedPreceding, -1)
    ends = {
        end: F.last(F.when(is_boundary, F.col(part)), True).over(later) for end, part in zip(shape.end, shape.sequence)
    }
    return (
        steps.withColumn("state", F.when(~gone, folded))
        .withColumn("previous", F.lag(state).over(line))
        .withColumn("opens", ~gone & (previous.isNull() | differs))
        .withColumns({"version": F.count_if(is_boundary).over(line), **ends})
        .withColumn("final", F.max_by(state, "step").over(Window.partitionBy(*shape.key, "version")))
    )
