import type { ChangesStatement } from './tree/changes.ts';
import type { Command } from './tree/command.ts';
import type { DefinitionStatement } from './tree/definition.ts';
import type { Query } from './tree/query.ts';
import type { WriteStatement } from './tree/write.ts';

export type * from './tree/changes.ts';
export type * from './tree/command.ts';
export type * from './tree/definition.ts';
export type * from './tree/expression.ts';
export type * from './tree/query.ts';
export type * from './tree/write.ts';

export type Statement = Query | WriteStatement | DefinitionStatement | ChangesStatement | Command;

export type StatementKind = Statement['kind'];
export type StatementOf<Kind extends StatementKind> = Statement & { readonly kind: Kind };
