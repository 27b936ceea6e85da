import { quoteName } from '../../syntax/names.ts';
import { invalid } from '../value.ts';

/** The schema that Spark infers from one JSON document, as DDL. */
export function inferSchema(json: string): string {
  // Each number becomes a sample of its kind, since JavaScript would read 1.0 as 1.
  const marked = json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) => {
    if (token.startsWith('"')) return token;
    if (/[.eE]/.test(token)) return '0.5';
    return BigInt.asIntN(64, BigInt(token)) === BigInt(token) ? '0' : String(token.replace('-', '').length);
  });
  try {
    return typeOf([JSON.parse(marked)]);
  } catch {
    throw invalid('The argument of schema_of_json is not JSON.');
  }
}

/** The one type that holds all of `samples`. */
function typeOf(samples: readonly unknown[]): string {
  const given = samples.filter((sample) => sample !== null && sample !== undefined);
  if (given.length === 0) return 'STRING';
  if (given.every((sample) => typeof sample === 'boolean')) return 'BOOLEAN';
  if (given.every((sample) => typeof sample === 'number')) {
    const digits = Math.max(...given);
    if (given.includes(0.5) || digits > 38) return 'DOUBLE';
    return digits === 0 ? 'BIGINT' : `DECIMAL(${given.includes(0) ? Math.max(digits, 20) : digits},0)`;
  }
  if (given.every((sample) => Array.isArray(sample))) return `ARRAY<${typeOf(given.flat())}>`;
  if (!given.every((sample) => typeof sample === 'object' && !Array.isArray(sample))) return 'STRING';
  const objects = given.map((sample) => new Map(Object.entries(sample)));
  const names = [...new Set(objects.flatMap((object) => [...object.keys()]))].sort();
  const shown = (name: string) => (/^[a-z_]\w*$/i.test(name) ? name : quoteName(name));
  return `STRUCT<${names.map((name) => `${shown(name)}: ${typeOf(objects.map((object) => object.get(name)))}`).join(', ')}>`;
}
