"""Types JSON. It goes through VARIANT, which keeps every digit and shows keys that the schema lacks."""

from pyspark.sql import functions as F
from pyspark.sql import types as T

from .expressions import fail
from .values import checked, parse_text

NEW_COLUMN = ", which the job does not know. Add it to schemaHints, and export the job again."


def members_of(document):
    """An object's members by their names in lower case. Null for anything but an object."""
    return F.transform_keys(document.try_cast("map<string,variant>"), lambda key, _: F.lower(key))


def parse_object(text, place):
    members = members_of(F.try_parse_json(F.try_validate_utf8(text)))
    return F.coalesce(members, fail(*place, "The record is not one JSON object."))


def only_known(members, fields, place, prefix=""):
    """`members`, unless one that `fields` lacks has a value."""
    known = [field.name.lower() for field in fields]
    others = F.map_filter(members, lambda key, value: ~key.isin(known) & ~F.is_variant_null(value))
    problem = fail(*place, f"There is a new column {prefix}", F.map_keys(others)[0], NEW_COLUMN)
    return F.when(F.size(others) > 0, problem).otherwise(members)


def member(members, field, formats, place, prefix=""):
    value = F.try_element_at(members, F.lit(field.name.lower()))
    return typed(value, field.dataType, prefix + field.name, formats, place)


def typed(value, kind, name, formats, place):
    text = value.cast("string")
    if isinstance(kind, T.StructType):
        members = only_known(members_of(value), kind, place, f"{name}.")
        parts = [member(members_of(value), field, formats, place, f"{name}.").alias(field.name) for field in kind]
        result = F.when(members.isNotNull(), F.struct(*parts))
    elif isinstance(kind, T.ArrayType):
        items = value.try_cast("array<variant>")
        result = F.transform(items, lambda item: typed(item, kind.elementType, name, formats, place))
    elif isinstance(kind, T.MapType):
        entries = value.try_cast("map<string,variant>")
        result = F.transform_values(entries, lambda _, item: typed(item, kind.valueType, name, formats, place))
    elif isinstance(kind, T.StringType):
        # VARIANT respells objects and fractions, so their text would not be what was written.
        result = F.when(F.schema_of_variant(value).isin("STRING", "BIGINT", "BOOLEAN"), text)
    else:
        result = parse_text(text, kind, formats)
    return checked(text, result, kind, name, place)
