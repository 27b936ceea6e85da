import type { Span } from '../../../core/errors.ts';
import type { PartitionSpec } from './definition.ts';
import type { Expression, Identifier, Node, QualifiedName } from './expression.ts';
import type { Query, Source } from './query.ts';

export interface Insert extends Node<'insert'> {
  readonly table: QualifiedName;
  readonly overwrite: boolean;
  readonly partition: PartitionSpec;
  readonly columns: readonly Identifier[];
  readonly byName: boolean;
  readonly replaceWhere?: Expression;
  readonly query: Query;
}

export interface Assignment {
  readonly column: QualifiedName;
  readonly value: Expression;
}

export interface Update extends Node<'update'> {
  readonly table: QualifiedName;
  readonly alias?: Identifier;
  readonly assignments: readonly Assignment[];
  readonly where?: Expression;
}

export interface Delete extends Node<'delete'> {
  readonly table: QualifiedName;
  readonly alias?: Identifier;
  readonly where?: Expression;
}

export interface Merge extends Node<'merge'> {
  readonly table: QualifiedName;
  readonly alias?: Identifier;
  readonly evolveSchema: boolean;
  readonly source: Source;
  readonly on: Expression;
  readonly clauses: readonly MergeClause[];
}

export interface MergeClause {
  readonly when: 'matched' | 'not-matched' | 'not-matched-by-source';
  readonly condition?: Expression;
  readonly action: 'insert' | 'update' | 'delete';
  /** `*` for `UPDATE SET *` and `INSERT *`. Empty for a delete. */
  readonly assignments: '*' | readonly Assignment[];
  readonly span: Span;
}

export interface Truncate extends Node<'truncate'> {
  readonly table: QualifiedName;
  readonly partition: PartitionSpec;
}

export type WriteStatement = Insert | Update | Delete | Merge | Truncate;
