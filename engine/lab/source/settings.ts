import { HeadpondError, type Span } from '../../core/errors.ts';
import { oneOf } from '../../core/words.ts';
import { edited, replacing } from '../../sql/syntax/edits.ts';
import { DIALS, wantedOf } from '../simulate/settings.ts';

/* A source cell's settings are comments at its top, such as `-- late: 0.2`, so that the cell stays plain SQL. */

export const CAPTURE_METHODS = ['log', 'poll', 'snapshot'] as const;
export type CaptureMethod = (typeof CAPTURE_METHODS)[number];

export interface SourceSettings {
  readonly capture: CaptureMethod;
  /** The table to capture. When empty, it is the first that the cell creates. */
  readonly table: string;
  /** The column that polling goes by. */
  readonly watermark: string;
  readonly late: number;
  readonly repeated: number;
  readonly seed: number;
}

const DEFAULTS: SourceSettings = {
  capture: 'log',
  table: '',
  watermark: 'updated_at',
  late: DIALS.late.initial,
  repeated: DIALS.repeated.initial,
  seed: DIALS.seed.initial,
};

const LEADING_COMMENTS = /^(?:\s|--.*)*/;
const SETTING = new RegExp(String.raw`^--[ \t]*(${Object.keys(DEFAULTS).join('|')}):(.*)\r?\n?`, 'gm');

interface SettingLine {
  readonly name: keyof SourceSettings;
  readonly value: string;
  readonly span: Span;
}

function settingLines(text: string): SettingLine[] {
  const [head = ''] = LEADING_COMMENTS.exec(text) ?? [];
  return [...head.matchAll(SETTING)].map(({ 0: line, 1: name, 2: value = '', index }) => ({
    name: name as keyof SourceSettings,
    value: value.trim(),
    span: { start: index, end: index + line.length },
  }));
}

export function readSourceSettings(text: string): SourceSettings {
  const given = settingLines(text).map((line) => [line.name, valueOf(line)]);
  return { ...DEFAULTS, ...Object.fromEntries(given) } as SourceSettings;
}

function valueOf({ name, value, span }: SettingLine): string | number {
  const isDial = typeof DEFAULTS[name] === 'number';
  const read = isDial && value ? Number(value) : value;
  const isUnknownMethod = name === 'capture' && !CAPTURE_METHODS.some((method) => method === value);
  const wanted = isDial ? wantedOf(name, read) : isUnknownMethod && oneOf(CAPTURE_METHODS);
  if (!wanted) return read;
  throw new HeadpondError('invalid', `The setting ${name} must be ${wanted}, not "${value}".`, { span });
}

/** A setting that goes back to its default loses its line. */
export function withSourceSetting<Name extends keyof SourceSettings>(
  text: string,
  name: Name,
  value: SourceSettings[Name],
): string {
  const own = settingLines(text).filter((line) => line.name === name);
  const rest = edited(
    text,
    own.map((line) => replacing(line, '')),
  );
  const at = own[0]?.span.start ?? 0;
  return value === DEFAULTS[name] ? rest : `${rest.slice(0, at)}-- ${name}: ${value}\n${rest.slice(at)}`;
}
