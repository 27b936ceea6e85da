import { text } from '../../../duck/quote.ts';
import { share } from '../share.ts';
import { choose, fail, orFail, type Value } from '../value.ts';
import { type Argument, type Call, scalar, simple } from './define.ts';

const SCHEME = '[A-Za-z][A-Za-z0-9+.-]*';
const AUTHORITY = `^(?:${SCHEME}:)?//`;
const LABEL = '(?:[A-Za-z0-9-]*[A-Za-z0-9])?';
const HOST = String.raw`(?:[A-Za-z0-9]${LABEL}\.)*[A-Za-z]${LABEL}\.?|[A-Za-z0-9]${LABEL}|\d+\.\d+\.\d+\.\d+|\[[0-9A-Fa-f:.]+\]`;
const AFTER_HOST = String.raw`(?::\d*)?(?:[/?#]|$)`;
/** An address such as `mailto:a@b` has a scheme and a fragment, and no other parts. */
const OPAQUE = `^${SCHEME}:[^/]`;
const BEFORE_PATH = `^(?:${SCHEME}:)?(?://[^/?#]*)?`;
const MALFORMED = String.raw`[\x00-\x20\x7f"<>\\^\x60{|}]|%(?:.?$|[^0-9A-Fa-f]|.[^0-9A-Fa-f])|#.*#|^:`;

const PARTS = new Map([
  ['PROTOCOL', `^(${SCHEME}):`],
  ['AUTHORITY', `${AUTHORITY}([^/?#]+)`],
  ['USERINFO', `${AUTHORITY}([^/?#@]*)@(?:${HOST})${AFTER_HOST}`],
  ['HOST', `${AUTHORITY}(?:[^/?#@]*@)?(${HOST})${AFTER_HOST}`],
  ['PATH', `${BEFORE_PATH}([^?#]*)`],
  ['FILE', `${BEFORE_PATH}([^#]*)`],
  ['QUERY', String.raw`^[^?#]*\?([^#]*)`],
  ['REF', '#(.*)'],
]);

function group(sql: string, regex: string): string {
  return share([sql, regex], (input, source) =>
    choose(`regexp_matches(${input}, ${source})`, `regexp_extract(${input}, ${source}, 1)`),
  );
}

function parseUrl({ name }: Call, { sql }: Value, part: Argument, key?: Value): string {
  const wanted = part.constant() ?? '';
  const regex = PARTS.get(wanted);
  if (!regex || (key && wanted !== 'QUERY')) return 'NULL';
  const source =
    wanted === 'PROTOCOL' || wanted === 'REF' ? sql : choose(`NOT regexp_matches(${sql}, '${OPAQUE}')`, sql);
  const found = group(source, text(regex));
  const error =
    name === 'parse_url' ? fail`${sql} is not a valid URL. Use try_parse_url to get NULL instead.` : 'NULL';
  return choose(
    `regexp_matches(${sql}, '${MALFORMED}')`,
    error,
    key ? group(found, `('(?:&|^)' || regexp_escape(${key.sql}) || '=([^&]*)')`) : found,
  );
}

function decoded(sql: string): string {
  return choose(
    `NOT regexp_matches(${sql}, '%(?:.?$|[^0-9A-Fa-f]|.[^0-9A-Fa-f])')`,
    `try(url_decode(replace(${sql}, '+', ' ')))`,
  );
}

export const urls = [
  scalar(
    'parse_url(url: string, part: string, key?: string): string',
    `The ${[...PARTS.keys()].join(', ')} of a URL, or one key of its QUERY.`,
    parseUrl,
  ),
  scalar(
    'try_parse_url(url: string, part: string, key?: string): string',
    'As parse_url, but NULL for a malformed URL.',
    parseUrl,
  ),
  simple(
    'url_encode(text: string): string',
    'Text as a web form sends it.',
    (sql) => `replace(replace(replace(url_encode(${sql}), '%20', '+'), '%2A', '*'), '~', '%7E')`,
  ),
  simple('url_decode(text: string): string', 'The text that a web form sent.', (sql) =>
    orFail(decoded(sql), sql, fail`The text '${sql}' is not URL-encoded.`),
  ),
  simple('try_url_decode(text: string): string', 'As url_decode, but NULL for malformed text.', decoded),
];
