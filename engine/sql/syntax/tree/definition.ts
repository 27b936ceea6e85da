import type { Span } from '../../../core/errors.ts';
import type { Identity } from '../../../core/supplied-values.ts';
import type { DataType } from '../../../core/types.ts';
import type { Expression, Identifier, Node, QualifiedName } from './expression.ts';
import type { Query } from './query.ts';

export type Properties = Readonly<Record<string, string>>;

/** `PARTITION (a = 1, b)`. */
export type PartitionSpec = readonly { readonly column: Identifier; readonly value?: Expression }[];

export type ColumnPosition = 'first' | { readonly after: string };

export interface ColumnDefinition {
  /** More than one part only in ALTER TABLE, for a nested field. */
  readonly name: QualifiedName;
  readonly type: DataType;
  /** CHAR or VARCHAR with its length, as Spark records it: `varchar(10)`. */
  readonly boundedText?: string;
  readonly nullable: boolean;
  readonly comment?: string;
  readonly generated?: Expression;
  readonly identity?: Identity;
  readonly default?: Expression;
  readonly position?: ColumnPosition;
}

export interface CheckConstraint {
  readonly name: Identifier;
  readonly condition: Expression;
}

export interface TableClauses {
  /** In lower case. */
  readonly format?: Identifier;
  /** Columns, or transforms such as `days(ts)`. With a type, the column is defined here and not in the column list. */
  readonly partitionBy: readonly (Identifier & { readonly definition?: ColumnDefinition })[];
  readonly location?: string;
  readonly comment?: string;
  /** OPTIONS and TBLPROPERTIES together. */
  readonly properties: Properties;
}

export interface CreateTable extends Node<'create-table'>, TableClauses {
  readonly name: QualifiedName;
  readonly mode: 'create' | 'if-not-exists' | 'or-replace' | 'replace';
  readonly columns: readonly ColumnDefinition[];
  readonly constraints: readonly CheckConstraint[];
  readonly like?: QualifiedName;
  readonly query?: Query;
}

export interface DropTable extends Node<'drop-table'> {
  readonly name: QualifiedName;
  readonly ifExists: boolean;
  readonly purge: boolean;
}

export interface AlterTable extends Node<'alter-table'> {
  readonly name: QualifiedName;
  readonly action: AlterAction;
}

export type AlterAction =
  | { readonly kind: 'rename'; readonly to: QualifiedName }
  | {
      readonly kind: 'add-columns';
      readonly ifNotExists: boolean;
      readonly columns: readonly ColumnDefinition[];
    }
  | { readonly kind: 'drop-columns'; readonly columns: readonly QualifiedName[]; readonly ifExists: boolean }
  | { readonly kind: 'rename-column'; readonly column: QualifiedName; readonly to: Identifier }
  | {
      readonly kind: 'change-column';
      readonly column: QualifiedName;
      readonly type?: DataType;
      readonly nullable?: boolean;
      readonly comment?: string;
      readonly position?: ColumnPosition;
    }
  /** Without a value, it is DROP DEFAULT. */
  | { readonly kind: 'set-default'; readonly column: QualifiedName; readonly value?: Expression }
  | { readonly kind: 'sync-identity'; readonly column: QualifiedName }
  | { readonly kind: 'set-properties'; readonly properties: Properties }
  | { readonly kind: 'unset-properties'; readonly keys: readonly string[]; readonly ifExists: boolean }
  | { readonly kind: 'add-constraint'; readonly constraint: CheckConstraint }
  | { readonly kind: 'drop-constraint'; readonly name: Identifier; readonly ifExists: boolean }
  | { readonly kind: 'repartition'; readonly add?: string; readonly drop?: string }
  | { readonly kind: 'drop-partitions'; readonly partitions: readonly PartitionSpec[] };

export interface CreateDatabase extends Node<'create-database'> {
  readonly name: QualifiedName;
  readonly ifNotExists: boolean;
  readonly comment?: string;
  readonly location?: string;
}

export interface DropDatabase extends Node<'drop-database'> {
  readonly name: QualifiedName;
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

export interface CreateView extends Node<'create-view'> {
  readonly name: QualifiedName;
  readonly temporary: boolean;
  readonly orReplace: boolean;
  readonly ifNotExists: boolean;
  readonly columns: readonly Identifier[];
  readonly comment?: string;
  /** A query, or `USING csv OPTIONS (path '/p')` with any column definitions. */
  readonly body: Query | FileView;
}

export interface FileView {
  readonly kind: 'files';
  readonly format: Identifier;
  readonly columns: readonly ColumnDefinition[];
  readonly options: Properties;
  readonly span: Span;
}

export interface DropView extends Node<'drop-view'> {
  readonly name: QualifiedName;
  readonly ifExists: boolean;
}

export type DefinitionStatement =
  | CreateTable
  | DropTable
  | AlterTable
  | CreateDatabase
  | DropDatabase
  | CreateView
  | DropView;
