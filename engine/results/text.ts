import type { Duck } from '../duck/duck.ts';
import type { Relation } from '../duck/relation.ts';
import { selectEach } from './columns.ts';
import { asText } from './as-text.ts';

export type TextRow = (string | null)[];

/** A few rows as people see them, in the connection's time zone. */
export function textRows(duck: Duck, relation: Relation): Promise<TextRow[]> {
  const query = selectEach(relation, (sql, { type }) => asText(sql, type, 'shown'));
  return duck.use(async (connection) => (await connection.runAndReadAll(query)).getRows() as TextRow[]);
}
