/** JSON text as Spark's parser sees it, which differs from DuckDB's at the edges. */
import { text } from '../../../duck/quote.ts';
import { floatingText, joinEach } from '../cast/to-text.ts';
import { share } from '../share.ts';
import { choose } from '../value.ts';

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const TOKEN = text(String.raw`(?s)${QUOTED}|'(?:[^'\\]|\\.)*'|-?\d[\d.eE+-]*|[^"'\d-]+|.`);

/** Changes strings or numbers in place. */
function changeTokens(json: string, change: (token: string) => string): string {
  return joinEach(`regexp_extract_all(${json}, ${TOKEN})`, `''`, change);
}

/** The text if it is JSON, or else null. Spark takes single quotes, and refuses trailing commas. */
export function validJson(sql: string): string {
  const checked = (json: string) => {
    const trailing = (part: string) => String.raw`regexp_matches(${part}, ',\s*[\]}]')`;
    const isClean = choose(
      trailing(json),
      `NOT ${trailing(`regexp_replace(${json}, '${QUOTED}', '0', 'g')`)}`,
      'true',
    );
    return choose(`json_valid(${json}) AND ${isClean}`, json);
  };
  const requote = (token: string) => {
    const inner = String.raw`replace(replace(replace(${token}[2:-2], '\''', ''''), '\"', '"'), '"', '\"')`;
    return choose(`starts_with(${token}, '''')`, `'"' || ${inner} || '"'`, token);
  };
  return share(
    [sql],
    (json) =>
      `coalesce(${checked(json)}, ${choose(`contains(${json}, '''')`, share([changeTokens(json, requote)], checked))})`,
  );
}

/** As `validJson`, but a string may hold raw tabs and line ends, as it may for get_json_object and json_tuple. */
export function lenientJson(sql: string): string {
  const escaped = (token: string) =>
    String.raw`replace(replace(replace(${token}, chr(9), '\t'), chr(10), '\n'), chr(13), '\r')`;
  const mended = (json: string) =>
    changeTokens(json, (token) => choose(`starts_with(${token}, '"')`, escaped(token), token));
  return validJson(
    share([sql], (json) => choose(String.raw`regexp_matches(${json}, '[\t\n\r]')`, mended(json), json)),
  );
}

/** The same document with its numbers as strings, so that no digit is lost to a double. */
export function withQuotedNumbers(json: string): string {
  return changeTokens(json, (token) =>
    choose(String.raw`regexp_matches(${token}, '^-?\d')`, `'"' || ${token} || '"'`, token),
  );
}

/** A node as Spark writes it back. Java prints very large and very small doubles in its own way. */
export function nodeJson(node: string): string {
  const asJava = (token: string) =>
    choose(
      String.raw`regexp_matches(${token}, '^-?\d+[.e]')`,
      share([`CAST(${token} AS DOUBLE)`], floatingText),
      token,
    );
  return share([`CAST(${node} AS VARCHAR)`], (json) =>
    choose(String.raw`regexp_matches(${json}, '\d{8}\.|0\.000|\de-?\d')`, changeTokens(json, asJava), json),
  );
}

/** A string's own text, or any other node's JSON. Null for JSON's null. */
export function nodeText(node: string): string {
  return share(
    [node],
    (json) =>
      `CASE json_type(${json}) WHEN 'VARCHAR' THEN json_extract_string(${json}, '$') WHEN 'NULL' THEN NULL ELSE ${nodeJson(json)} END`,
  );
}

/** A step of one of DuckDB's JSON paths. */
export function keyStep(key: string): string {
  return `."${key.replace(/["\\]/g, '\\$&')}"`;
}

export function memberNode(node: string, key: string): string {
  return `json_extract(${node}, ${text(`$${keyStep(key)}`)})`;
}
