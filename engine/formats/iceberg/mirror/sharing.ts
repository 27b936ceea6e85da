import { CONVERTED, ELEMENT, FILE, readFooter, TYPE } from '../../../codecs/parquet/footer.ts';
import { readStatistics } from '../../../codecs/parquet/statistics.ts';
import type { Struct } from '../../../codecs/parquet/thrift.ts';
import { required } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';
import { findRebases } from '../../../codecs/parquet/calendar.ts';
import type { Job } from '../../../table/job.ts';
import type { Metrics } from '../manifests/manifest.ts';
import {
  currentSchema,
  type IcebergField,
  type IcebergType,
  type TableMetadata,
} from '../metadata/metadata.ts';
import { childrenOf, descendantsOf, familyOf, sparkSchema } from '../metadata/schema.ts';
import { metricsOf } from '../write/metrics.ts';
import { mappingOf, namesIn } from './columns.ts';

/* Whether a Parquet file that was written for another format is also one that Iceberg's specification allows. */

interface Node {
  readonly element: Struct;
  readonly name: string;
  readonly id: number | undefined;
  readonly children: readonly Node[];
}

// More of parquet.thrift.
const [FIELD_ID, LOGICAL_TYPE] = [9, 10];
const [BOOLEAN, REPEATED] = [0, 2];
const SIGNED_INTEGERS = [15, 16, 17, 18];
const LOGICAL = { timestamp: 8, isUtc: 1, unit: 2, microseconds: 2, true: 1 };

/** A file's rows and metrics, or undefined if some reader of Iceberg might misread it. */
export async function describeShared(
  job: Job,
  metadata: TableMetadata,
  localPath: string,
): Promise<{ rows: number; metrics: Metrics } | undefined> {
  const schema = currentSchema(metadata);
  const mapping = mappingOf(metadata);
  const names = namesIn(mapping);
  const footer = await readFooter(localPath);
  const elements = footer.structs(FILE.schema);
  const hasIds = elements.slice(1).some((element) => element.number(FIELD_ID) !== undefined);
  const ids = new Set(descendantsOf(schema).map(({ id }) => id));
  // If any field lacks an id, even within a dropped column, pyiceberg goes by names and refuses those it does not know.
  const hasOtherIds = ({ element, id, children }: Node): boolean =>
    (id === undefined
      ? element.number(ELEMENT.repetition) === REPEATED && children.length > 0
      : !ids.has(id)) && children.every(hasOtherIds);

  const fitAll = (
    fields: readonly IcebergField[],
    nodes: readonly Node[],
    unshown: readonly string[] = [],
  ) => {
    const fieldOf = (node: Node) => fields.find(({ id }) => names.get(id) === node.name);
    // Our own readers, like Spark, match names in any case.
    const isUnread = (node: Node) =>
      !fields.some((field) => sameName(names.get(field.id) ?? '', node.name)) &&
      (hasIds ? hasOtherIds(node) : unshown.includes(node.name));
    const fit = (node: Node, field = fieldOf(node)) =>
      field ? (!hasIds || node.id === field.id) && fits(field.type, node) : isUnread(node);
    return nodes.some(fieldOf) && nodes.every((node) => fit(node));
  };
  const fits = (type: IcebergType, { element, children }: Node): boolean => {
    if (element.number(ELEMENT.repetition) === REPEATED) return false;
    if (typeof type === 'string') return children.length === 0 && holds(element, type);
    if (type.type === 'struct') return fitAll(type.fields, children);
    // Only the standard layout of three levels.
    const [repeated, ...others] = children;
    return (
      repeated?.name === (type.type === 'list' ? 'list' : 'key_value') &&
      others.length === 0 &&
      repeated.children.length === childrenOf(type).length &&
      fitAll(childrenOf(type), repeated.children)
    );
  };

  const topNames = mapping.flatMap((each) => each.names);
  if (!fitAll(schema.fields, treeOf(elements.values()).children, topNames)) return undefined;
  if ((await findRebases([localPath], sparkSchema(schema))).size > 0) return undefined;

  const asStored = (fields: readonly IcebergField[]): IcebergField[] =>
    fields.map((field) => ({
      ...field,
      name: names.get(field.id) ?? field.name,
      ...(typeof field.type === 'object' &&
        field.type.type === 'struct' && { type: { type: 'struct', fields: asStored(field.type.fields) } }),
    }));
  const { rows, columns } = await readStatistics(localPath);
  // Other writers give bounds that pass over a NaN, with nothing to show that there is one.
  const showsNaN = String(footer.bytes(FILE.writer)).startsWith('DuckDB');
  const trusted = columns.filter(({ stored }) => showsNaN || typeof stored.max !== 'number');
  return {
    rows,
    metrics: metricsOf({ type: 'struct', fields: asStored(schema.fields) }, {}, { rows, columns: trusted }),
  };
}

function treeOf(elements: Iterator<Struct, undefined>): Node {
  const element = required(elements.next().value, 'a schema element');
  const children = Array.from({ length: element.number(ELEMENT.children) ?? 0 }, () => treeOf(elements));
  return { element, name: String(element.bytes(ELEMENT.name)), id: element.number(FIELD_ID), children };
}

/** The specification's Appendix A, without promotions: Iceberg 1.10 on Spark fails to widen an annotated `int`. */
function holds(element: Struct, type: string): boolean {
  const [physical, converted] = [element.number(ELEMENT.type), element.number(ELEMENT.convertedType)];
  const logical = element.struct(LOGICAL_TYPE);
  const isBare = converted === undefined && !logical;
  const isInteger = isBare || SIGNED_INTEGERS.includes(converted ?? -1);
  switch (familyOf(type)) {
    case 'boolean':
      return physical === BOOLEAN;
    case 'int':
      return physical === TYPE.int32 && isInteger;
    case 'long':
      return physical === TYPE.int64 && isInteger;
    case 'float':
      return physical === TYPE.float;
    case 'double':
      return physical === TYPE.double;
    case 'string':
      return physical === TYPE.bytes && converted === CONVERTED.text;
    case 'binary':
      return physical === TYPE.bytes && isBare;
    case 'date':
      return converted === CONVERTED.date;
    case 'decimal': {
      const own = `decimal(${element.number(ELEMENT.precision)}, ${element.number(ELEMENT.scale) ?? 0})`;
      return converted === CONVERTED.decimal && physical !== TYPE.bytes && own === type;
    }
    default: {
      const time = logical?.struct(LOGICAL.timestamp);
      const isUtc = time?.fields.get(LOGICAL.isUtc)?.type === LOGICAL.true;
      const isMicroseconds = time?.struct(LOGICAL.unit)?.fields.has(LOGICAL.microseconds) ?? false;
      return isMicroseconds && type === (isUtc ? 'timestamptz' : 'timestamp');
    }
  }
}
