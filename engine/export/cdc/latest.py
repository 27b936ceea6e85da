"""SCD type 1: each key keeps its newest event. The candidates are the events, the stored row, its tombstone and
any truncate."""

from pyspark.sql import Window
from pyspark.sql import functions as F

from .expressions import union
from .shape import FRAGMENT, ROW, TOMBSTONE, TRUNCATE


def resolve(shape, events, stored, memory, truncates, partial):
    """Gives the rows that the keys should have, their memory as it should be, and their memory as it is."""
    key, identity = shape.key, shape.identity
    valid = valid_memory(shape, stored, memory) if partial else memory.join(stored, key, "left_anti")
    rows = stored.select(*identity, "row", F.lit(ROW).alias("id"), F.lit("row").alias("origin"))
    tombstones = valid.where("kind = 'tombstone'").select(*identity, F.lit(TOMBSTONE).alias("id"))
    candidates = [
        events.select(*identity, "row", "id", F.lit("event").alias("origin")),
        with_fragments(shape, rows, valid) if partial else rows,
        tombstones.withColumn("origin", F.lit("tombstone")),
        *([] if truncates is None else [for_every_key(shape, truncates, events, stored)]),
    ]
    contest = Window.partitionBy(*key).orderBy(*shape.best_first())
    ranked = union(candidates).withColumns({"gone": F.col("row").isNull(), "place": F.row_number().over(contest)})
    if partial:
        return *fold(shape, ranked), valid

    winners = ranked.where("place = 1").localCheckpoint()
    deletes = winners.where("gone AND origin = 'event'").select(*identity, F.lit("tombstone").alias("kind"))
    return winners.where("NOT gone"), deletes, valid


def for_every_key(shape, truncates, events, stored):
    """A truncate competes as a delete of each key. An old one spares a row that was written in spite of it."""
    held = stored.select(*shape.key, shape.moment().alias("held"))
    keys = events.select(*shape.key).distinct().join(held, shape.key, "full")
    applies = (F.col("id") != TRUNCATE) | F.col("held").isNull() | (F.col("held") >= shape.moment())
    return keys.crossJoin(F.broadcast(truncates)).where(applies).drop("held").withColumn("origin", F.lit("truncate"))


def valid_memory(shape, stored, memory):
    """Memory holds for a live row only if it has a fragment at that row's sequence. Otherwise plain SQL has written
    the row since, and the row overrides it."""
    joined = memory.join(stored.select(*shape.key, shape.moment().alias("held")), shape.key, "left")
    matches = F.bool_or((F.col("kind") == "fragment") & (F.col("held") == shape.moment()))
    is_valid = F.when(F.col("held").isNull(), F.col("kind") == "tombstone")
    is_valid = is_valid.otherwise(matches.over(Window.partitionBy(*shape.key)))
    return joined.withColumn("valid", is_valid).where("valid").drop("valid", "held")


def with_fragments(shape, rows, valid):
    """A stored row competes in fragments, each at the sequence that its `columns` date from."""
    listed = valid.groupBy(*shape.key).agg(F.flatten(F.collect_list("columns")).alias("columns"))
    fragments = valid.where("kind = 'fragment' AND size(columns) > 0").select(*shape.identity, "columns")
    fragments = fragments.join(rows.select(*shape.key, "row"), shape.key)
    fragments = fragments.withColumns({"id": F.lit(FRAGMENT), "origin": F.lit("fragment")})
    return rows.join(listed, shape.key, "left").unionByName(fragments)


def fold(shape, ranked):
    """Partial updates. Each leaf is a contest among those that give it a value, and a delete gives null to all."""
    whole, gone, gives, unknown = Window.partitionBy(*shape.key), F.col("gone"), [], []

    def best(leaf):
        listed = F.coalesce(F.array_contains("columns", leaf.name), F.lit(False))
        competes = F.when(gone, True).when(F.col("origin") == "fragment", listed & F.col("s0").isNotNull())
        place = F.when(competes.otherwise(leaf.given & ~listed), F.col("place"))
        gives.append(F.when(F.min(place).over(whole) == F.col("place"), leaf.name))
        if not shape.ignore_nulls:
            unknown.append(F.when(F.coalesce(F.min_by(gone, place).over(whole), F.lit(True)), leaf.name))
        return F.min_by(leaf.value, place).over(whole)

    row = shape.fold(best)
    names = {"gives": gives, "unknown": unknown}
    lists = {name: F.array_compact(F.array(*own).cast("array<string>")) for name, own in names.items()}
    folded = ranked.withColumns({"row": row, **lists}).localCheckpoint()
    winners = folded.where("place = 1 AND NOT gone")

    def notes(rows, kind, columns, parts=shape.identity):
        return rows.select(*parts, F.lit(kind).alias("kind"), F.expr(columns).cast("array<string>").alias("columns"))

    givers = folded.where("size(gives) > 0")
    memory = [
        notes(givers.where("gone AND origin <> 'truncate'"), "tombstone", "NULL"),
        notes(givers.where("NOT gone AND place > 1"), "fragment", "gives"),
        notes(winners.where("size(unknown) > 0"), "fragment", "unknown", shape.key),
        # An empty fragment ties the others to the row. A row that one event gave whole needs none.
        notes(winners.join(noted_keys(shape, folded), shape.key, "left_semi"), "fragment", "array()"),
    ]
    return winners, union(memory)


def noted_keys(shape, folded):
    has_note = "size(gives) > 0 AND origin <> 'truncate' AND place > 1 OR size(unknown) > 0"
    had_note = "origin = 'tombstone' OR columns IS NOT NULL"
    return folded.where(f"{has_note} OR {had_note}").select(*shape.key)
