import type { Field, Schema } from '../../core/types.ts';

/* How change streams spell their operations. The renderer reads this too. */

export const OPERATIONS = ['insert', 'update', 'delete'] as const;
export type Operation = (typeof OPERATIONS)[number];

/** In lower case. Debezium's `r` is a row read by a snapshot. */
export const SPELLINGS: Readonly<Record<Operation, readonly string[]>> = {
  insert: ['insert', 'i', 'c', 'create', 'r'],
  update: ['update', 'u', 'update_postimage'],
  delete: ['delete', 'd'],
};

export function isOperationName(name: string): boolean {
  return /^_{0,2}(op|operation|op_?type|change_?type|cdc_?op|cdc_?operation)$/i.test(name);
}

export function operationOf(value: string | null | undefined): Operation | undefined {
  return OPERATIONS.find((operation) => SPELLINGS[operation].includes(value?.toLowerCase() ?? ''));
}

export function operationColumn(schema: Schema): Field | undefined {
  return schema.find(({ name, type }) => type.kind === 'string' && isOperationName(name));
}
