import { HeadpondError, unsupported } from '../core/errors.ts';
import type { Dialect } from './dialect.ts';
import { requireAcceptable } from './setting-policy.ts';
import { DEFAULT_CATALOG } from './syntax/names.ts';
import { variableName } from './syntax/variables.ts';

export const TIME_ZONE = 'spark.sql.session.timeZone';

/** A session's settings. Only those that are honoured, or cannot change a row, get in. */
export class Settings {
  readonly #values = new Map<string, string>();
  readonly values: ReadonlyMap<string, string> = this.#values;
  /** What `${name}` stands for: each value as it was typed. */
  readonly variables = new Map<string, string>();
  /** The variables that a statement has used where a secret goes. */
  readonly secrets = new Set<string>();
  readonly #dialects: readonly Dialect[];

  constructor(dialects: readonly Dialect[]) {
    this.#dialects = dialects;
  }

  get timeZone(): string {
    return zoneName(this.#values.get(TIME_ZONE) ?? 'UTC');
  }

  set(name: string, value: string, typed = value): void {
    const key = settingName(name);
    if (key === TIME_ZONE) zoneName(value);
    else if (key === DEFAULT_CATALOG) requireOneCatalog(this.#values.get(key), value);
    else requireAcceptable(this.#dialects, key, value);
    this.#values.set(key, value);
    this.variables.set(variableName(name), typed);
  }

  /** Also true for another variable with the same value, which the secret may have been copied from. */
  isSecret(key: string): boolean {
    const held = [...this.#values].filter(([name]) => this.secrets.has(variableName(name)));
    return held.some(
      ([name, value]) => name === key || (!key.includes('.') && value === this.#values.get(key)),
    );
  }

  /** Forgets one setting, or all. */
  reset(key?: string): void {
    if (key === undefined) this.#values.clear();
    else this.#values.delete(settingName(key));
    if (key === undefined) this.variables.clear();
    else this.variables.delete(variableName(key));
  }
}

/** Under a second name, two tables that differ only in their catalog would be one. */
function requireOneCatalog(held: string | undefined, wanted: string): void {
  if (held === undefined || held.toLowerCase() === wanted.toLowerCase()) return;
  throw unsupported(`A second catalog, ${wanted},`, {
    hint: `A workspace is one catalog, which this session calls ${held}. Use databases to keep tables apart.`,
  });
}

/** Hudi also takes its settings after `spark.`. */
export function settingName(typed: string): string {
  return typed.replace(/^spark\.(?=hoodie\.)/, '');
}

/** The name by which DuckDB knows a zone. */
function zoneName(typed: string): string {
  if (/^(UTC|GMT|UT|Z|Etc\/UTC)$/.test(typed)) return 'UTC';
  const hint = 'Name a region, such as Asia/Kolkata or America/New_York.';
  const [, sign, hours, minutes = '00'] = /^(?:UTC|GMT|UT)?([+-])(\d\d?)(?::?(\d\d))?$/.exec(typed) ?? [];
  if (minutes !== '00')
    throw unsupported(`The time zone ${typed}, which is not a whole number of hours,`, { hint });
  if (Number(hours) === 0) return 'UTC';
  // These names have the opposite sign.
  const name = sign ? `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}` : typed;
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return name;
  } catch {
    throw new HeadpondError('invalid', `There is no time zone named ${typed}.`, { hint });
  }
}
