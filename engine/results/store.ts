import { randomUUID } from 'node:crypto';
import type { Duck } from '../duck/duck.ts';

export interface Stored {
  readonly name: string;
  readonly count: number;
}

/** Runs a query into a table that, unlike a working table, stays when its connection closes. */
export async function store(duck: Duck, sql: string): Promise<Stored> {
  const name = `r_${randomUUID().replaceAll('-', '')}`;
  const { Count } = await duck.row<{ Count: bigint }>(`CREATE TABLE ${name} AS ${sql}`);
  return { name, count: Number(Count) };
}
