"""Gives values their columns' types. A value is kept whole, or the job stops: 2.9 is never stored as 2."""

from dataclasses import dataclass
from typing import Optional

from pyspark.sql import functions as F
from pyspark.sql import types as T

from .expressions import Stop, fail, find

TIMES = (T.DateType, T.TimestampType, T.TimestampNTZType)
MICROS_IN = {"epoch_seconds": "1000000", "epoch_millis": "1000", "epoch_micros": "1", "epoch_nanos": "0.001"}


@dataclass(frozen=True)
class TimeFormats:
    """Spark patterns, or a key of MICROS_IN. Without one, a time must be in ISO 8601."""

    date: Optional[str] = None
    timestamp: Optional[str] = None


ISO_8601 = TimeFormats()


def checked(value, result, kind, name, place=()):
    """`result` is null where `value` does not fit."""
    problem = fail(*place, "The value ", value, f" does not fit the column {name}, which is {kind.simpleString()}.")
    return F.when(value.isNotNull(), F.coalesce(result, problem.cast(kind)))


def convert(value, source, target, name):
    """From one type to another. The members of structs match by name."""
    if source.simpleString() == target.simpleString():
        return value
    if isinstance(source, T.NullType) or isinstance(target, T.StringType):
        return value.cast(target)
    if isinstance(source, T.ArrayType) and isinstance(target, T.ArrayType):
        return F.transform(value, lambda item: convert(item, source.elementType, target.elementType, name))
    if isinstance(source, T.MapType) and isinstance(target, T.MapType):
        keyed = F.transform_keys(value, lambda key, _: convert(key, source.keyType, target.keyType, name))
        return F.transform_values(keyed, lambda _, item: convert(item, source.valueType, target.valueType, name))
    if isinstance(source, T.StructType) and isinstance(target, T.StructType):
        for member in source:
            if not find(target, member.name):
                raise Stop(f"There is no column {name}.{member.name} to hold that member.")
        members = [fitted(lambda own: value[own], source, to, f"{name}.").alias(to.name) for to in target]
        return F.when(value.isNotNull(), F.struct(*members))
    if isinstance(source, T.StringType):
        return checked(value, parse_text(value, target), target, name)
    if not any(isinstance(source, family) and isinstance(target, family) for family in (T.NumericType, TIMES)):
        raise Stop(f"The column {name} is {target.simpleString()}, and cannot take {source.simpleString()}.")
    result = value.try_cast(target)
    # A float is taken at its printed value, so that 0.1 fits.
    back = result.cast("string") if isinstance(target, T.FloatType) else result
    return checked(value, F.when(back.try_cast(source) == value, result), target, name)


def fitted(value_of, fields, to, prefix=""):
    """The one of `fields` that has the name of `to`, converted, or else null."""
    own = find(fields, to.name)
    if not own:
        return F.lit(None).cast(to.dataType)
    return convert(value_of(own.name), own.dataType, to.dataType, prefix + to.name)


def parse_text(text, kind, formats=ISO_8601):
    """Null where the text is not exactly a value of the type."""
    if isinstance(kind, T.BinaryType):
        return F.try_to_binary(text, F.lit("base64"))
    if isinstance(kind, TIMES):
        return parse_time(text, kind, formats.date if isinstance(kind, T.DateType) else formats.timestamp)
    result = text.try_cast(kind)
    if isinstance(kind, T.DecimalType):
        fits_scale = F.length(F.regexp_extract(text, r"\.(\d*?)0*\s*$", 1)) <= kind.scale
        is_whole = F.when(text.rlike("[eE]"), result.cast("double") == text.try_cast("double")).otherwise(fits_scale)
        return F.when(is_whole, result)
    return result


def parse_time(text, kind, pattern):
    if pattern in MICROS_IN:
        return from_epoch(text.try_cast("decimal(27,6)") * F.expr(MICROS_IN[pattern]), kind)
    if pattern and isinstance(kind, T.TimestampType):
        return F.try_to_timestamp(text, F.lit(pattern))
    if pattern:
        return F.to_timestamp_ntz(text, F.lit(pattern)).cast(kind)
    # A cast alone would take 2024 for a date, and drop a date's time or a local time's zone.
    time = {T.DateType: "$", T.TimestampNTZType: r"([ T][\d:.]+)?$", T.TimestampType: "($|[ T])"}[type(kind)]
    return F.when(text.rlike(r"^\d{4}-\d\d-\d\d" + time), text.try_cast(kind))


def from_epoch(micros, kind):
    instant = F.timestamp_micros(F.floor(micros).try_cast("long"))
    if isinstance(kind, T.TimestampType):
        return instant
    return F.convert_timezone(None, F.lit("UTC"), instant).cast(kind)
