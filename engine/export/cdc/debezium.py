"""Unwraps Debezium's JSON events, with or without schemas. `_position` is their order in the database's log."""

from dataclasses import dataclass, field
from typing import Optional

from pyspark.sql import functions as F
from pyspark.sql import types as T

from .debezium_log import order_events
from .documents import member, members_of, only_known, parse_object
from .expressions import fail, is_among, some
from .feed import TABLE_PARTS, Feed
from .formats import JsonLines
from .placeholder import is_placeholder
from .values import TIMES, checked, from_epoch, parse_text

SOURCE = T.StructType(
    [T.StructField(name, T.StringType()) for name in ("name", "db", "schema", "table", "file", "sequence")]
    + [T.StructField(name, T.LongType()) for name in ("ts_ms", "txId", "lsn", "xmin", "pos", "row")]
)
# With what only the order needs.
WHOLE_SOURCE = T.StructType(SOURCE.fields[:]).add("snapshot", "string").add("server_id", "long")
SPEC = "field STRING, name STRING, type STRING, parameters MAP<STRING, STRING>"
ENVELOPE = f"schema STRUCT<fields: ARRAY<STRUCT<field: STRING, fields: ARRAY<STRUCT<{SPEC}>>>>>"
NO_EVENT = r'^\s*(null|\{"schema": ?null, ?"payload": ?null\})\s*$'

# Kafka Connect's types that are written as numbers: the microseconds in one, and what it counts.
CONNECT, DEBEZIUM = "org.apache.kafka.connect.data.", "io.debezium.time."
COUNTED = {
    CONNECT + "Date": ("86400000000", "date"),
    CONNECT + "Time": ("1000", "time"),
    CONNECT + "Timestamp": ("1000", "instant"),
    DEBEZIUM + "Date": ("86400000000", "date"),
    DEBEZIUM + "Time": ("1000", "time"),
    DEBEZIUM + "MicroTime": ("1", "time"),
    DEBEZIUM + "NanoTime": ("0.001", "time"),
    DEBEZIUM + "Timestamp": ("1000", "local"),
    DEBEZIUM + "MicroTimestamp": ("1", "local"),
    DEBEZIUM + "NanoTimestamp": ("0.001", "local"),
}
DECIMALS = [CONNECT + "Decimal", "io.debezium.data.VariableScaleDecimal"]


@dataclass
class Debezium(JsonLines):
    # Debezium's decimal.handling.mode, for events without schemas.
    decimal_handling_mode: str = "precise"
    # A condition on `_source` that leaves out other tables, whose columns need not fit.
    table_filter: Optional[str] = None
    # The columns that the query computes from, after which a placeholder no longer looks like one.
    computed_from: list[str] = field(default_factory=list)
    # The job sets this before each batch, and saves it with the batch.
    feed: Feed = field(default_factory=Feed)

    HAS_OWN_DELETES = True

    def values(self, records, schema, ignore_new, place):
        record, op, source = F.col("_record"), F.col("_event_op"), F.col("_event_source")

        def part(name):
            return F.try_element_at("_event", F.lit(name))

        parts = F.from_json(record, ENVELOPE)["schema"]["fields"]
        specs = F.get(F.filter(parts, lambda own: own["field"] == "after"), 0)["fields"]
        records = (
            records.where(~record.rlike(NO_EVENT))
            .withColumns({"_event": parse_object(record, place), "_specs": specs})
            .withColumn("_event", F.coalesce(members_of(part("payload")), F.col("_event")))
            .withColumn("_event_op", part("op").cast("string"))
            .withColumn("_event_source", part("source").try_cast(WHOLE_SOURCE))
            .where(~op.eqNullSafe("m"))
        )
        if self.table_filter:
            kept = source["table"].isNull() | F.expr(self.table_filter)
            records = records.withColumn("_source", source).where(kept).drop("_source")
        records = records.localCheckpoint()
        tables = records.select(*[source[part].alias(part) for part in TABLE_PARTS]).distinct().orderBy(*TABLE_PARTS)
        self.feed.note_tables([table.asDict() for table in tables.collect()])
        position, logs = order_events(records, source, op, self.feed.state["logs"])
        self.feed.note_logs(logs)

        image = members_of(F.when(op == "d", part("before")).otherwise(part("after")))
        row = F.coalesce(
            image if ignore_new else only_known(image, schema, place), fail(*place, "The event has no row.")
        )
        wrong = fail(
            *place, "The record is no Debezium change event: its op is ", F.coalesce(op, F.lit("missing")), "."
        )
        records = records.withColumn(
            "_members", F.when(op.isin("c", "r", "u", "d"), row).when(op == "t", None).otherwise(wrong)
        )
        extras = {
            "_position": F.coalesce(position, fail(*place, "The event has no lsn, nor a file and pos.")),
            "_op": F.when(op.isin("c", "r"), "i").otherwise(op),
            "_source": F.when(source.isNotNull(), F.struct(*[source[name].alias(name) for name in SOURCE.names])),
            "_debezium_op": op,
            "_debezium_ts_ms": part("ts_ms").try_cast("long"),
        }
        values = [self._value(column, place) for column in schema]
        lacks_values = some(is_placeholder(value, column.dataType) for value, column in zip(values, schema))
        moved = fail(*place, "The row changed its key and left out a TOAST value. Run this batch in Headpond.")
        extras["_position"] = F.when((op == "c") & lacks_values, moved).otherwise(extras["_position"])
        old, new = (F.size(members_of(part(name))) for name in ("before", "after"))
        is_minimal = (op == "u") & source["file"].isNotNull() & (old < new) & (new < len(schema))
        partial = fail(*place, "The update leaves out columns. Run it in Headpond, or set binlog_row_image to FULL.")
        records = records.where(F.when(is_minimal, partial).otherwise(True))
        for value, column in zip(values, schema):
            if is_among(column.name, self.computed_from):
                computes = fail(*place, f"The query would compute from the placeholder in {column.name}.")
                records = records.where(F.when(is_placeholder(value, column.dataType), computes).otherwise(True))
        return records, values, extras

    def _value(self, column, place):
        kind = column.dataType
        value = F.try_element_at("_members", F.lit(column.name.lower()))
        spec = F.get(F.filter("_specs", lambda own: F.lower(own["field"]) == column.name.lower()), 0)
        text, written = value.cast("string"), F.schema_of_variant(value)
        name = spec["name"]
        is_encoded = name.isin(*COUNTED) | (name.isin(DECIMALS) & written.rlike("^(STRING|OBJECT)"))
        decoded = F.lit(None).cast(kind)
        if isinstance(kind, T.DecimalType):
            if self.decimal_handling_mode == "precise":
                is_encoded |= spec.isNull() & written.rlike("^(STRING|OBJECT)")
            scale = F.coalesce(
                F.try_variant_get(value, "$.scale", "int"), spec["parameters"]["scale"].cast("int"), F.lit(kind.scale)
            )
            encoded = F.coalesce(F.try_variant_get(value, "$.value", "string"), text)
            decoded = F.when(~name.isin(*COUNTED) | name.isNull(), parse_text(decimal_text(encoded, scale), kind))
        elif isinstance(kind, (*TIMES, T.StringType)):
            if isinstance(kind, T.DateType):
                name = F.when(spec.isNull() & (written == "BIGINT"), DEBEZIUM + "Date").otherwise(name)
                is_encoded |= name.isin(*COUNTED)
            decoded = from_count(name, text, kind)
        plain = member(F.col("_members"), column, self.times, place)
        return F.when(is_encoded, checked(text, decoded, kind, column.name, place)).otherwise(plain)


def from_count(name, text, kind):
    """A date or a time from its number. Null for one of another sort than the column."""
    sorts = {
        T.DateType: ["date"],
        T.TimestampType: ["instant", "local"],
        T.TimestampNTZType: ["local"],
        T.StringType: ["time"],
    }
    result = F.lit(None).cast(kind)
    for own, (unit, sort) in COUNTED.items():
        if sort not in sorts[type(kind)]:
            continue
        micros = F.floor(text.try_cast("decimal(19,0)") * F.expr(unit)).try_cast("long")
        if sort == "time":
            value = time_of_day(micros)
        else:
            value = from_epoch(micros, kind if sort == "instant" else T.TimestampNTZType()).cast(kind)
        result = F.when(name == own, value).otherwise(result)
    return result


def time_of_day(micros):
    """As text, since Spark has no such type."""
    seconds = F.floor(micros / 10**6)
    text = F.format_string(
        "%02d:%02d:%02d.%06d", F.floor(seconds / 3600), F.floor(seconds / 60) % 60, seconds % 60, micros % 10**6
    )
    return F.when(micros >= 0, F.regexp_replace(text, r"\.?0{0,6}$", ""))


def decimal_text(base64, scale):
    """From a big-endian two's-complement integer."""
    digits = F.hex(F.try_to_binary(base64, F.lit("base64")))
    pairs = F.transform(
        F.regexp_extract_all(digits, F.lit(".."), F.lit(0)), lambda pair: F.conv(pair, 16, 10).cast("int")
    )
    sign = F.when(digits >= "8", -1).otherwise(0).cast("decimal(38,0)")
    number = F.aggregate(pairs, sign, lambda so_far, byte: (so_far * 256 + byte).cast("decimal(38,0)"))
    padded = F.concat(F.repeat(F.lit("0"), scale), F.abs(number).cast("string"), F.repeat(F.lit("0"), -scale))
    point = F.length(padded) - F.greatest(scale, F.lit(0))
    whole, fraction = F.substr(padded, F.lit(1), point), F.substr(padded, point + 1)
    return F.when(
        digits != "", F.concat(F.when(number < 0, "-").otherwise(""), whole, F.lit("."), fraction, F.lit("0"))
    )
