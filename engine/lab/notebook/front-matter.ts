import { isMap, parseDocument } from 'yaml';
import { attempt, HeadpondError } from '../../core/errors.ts';
import type { Notebook } from './notebook.ts';

const VERSION = 1;
const FRONT_MATTER = /^(\uFEFF?)---[ \t\r]*\n((?:[^]*?\n)?)---[ \t\r]*(?:\n|$)/;

type Options = Pick<Notebook, 'database' | 'settings'>;

/** Every value is read as text, so that a setting of `010` or `1.10` stays as it was typed. */
function documentOf(yaml: string) {
  return parseDocument(yaml, { schema: 'failsafe' });
}

/** `head` is all that comes before the first cell. */
export function readFrontMatter(text: string): Options & { readonly head: string } {
  const { length, yaml } = find(text);
  const blank = /^(?:[^\S\n]*\n)*(?:\s*$)?/.exec(text.slice(length))?.[0] ?? '';
  const head = text.slice(0, length) + blank;
  if (yaml === undefined) return { head, settings: {} };
  const {
    headpond = String(VERSION),
    database,
    settings,
  } = documentOf(yaml).toJS() as Record<string, unknown>;
  if (headpond !== String(VERSION)) {
    throw new HeadpondError('unsupported', `This notebook has format version ${JSON.stringify(headpond)}.`, {
      hint: `This release reads version ${VERSION}. Update Headpond to open it.`,
    });
  }
  if (database !== undefined && typeof database !== 'string') throw malformed('database must be a name');
  return { head, database: database || undefined, settings: settingsOf(settings) };
}

/** A page may also start with a horizontal rule, so only a YAML map counts. */
function find(text: string): { length: number; yaml?: string } {
  const [whole = '', , yaml = ''] = FRONT_MATTER.exec(text) ?? [];
  const { errors, contents } = documentOf(yaml);
  const [error] = errors;
  if (!error && isMap(contents)) return { length: whole.length, yaml };
  if (error && /^(headpond|database|settings):/m.test(yaml)) {
    throw malformed(error.message.replace(/ at line [^]*/, ''), (error.linePos?.[0].line ?? 0) + 1);
  }
  return { length: text.startsWith('\uFEFF') ? 1 : 0 };
}

/** Whether the start of this text would be read as front matter, or refused as such. */
export function startsAsFrontMatter(text: string): boolean {
  return attempt(() => find(text).yaml !== undefined) ?? true;
}

function settingsOf(value: unknown): Options['settings'] {
  if (value == null || value === '') return {};
  const isFlat = typeof value === 'object' && Object.values(value).every((one) => typeof one === 'string');
  if (!isFlat || Array.isArray(value)) throw malformed('settings must be lines of key: value');
  return value as Options['settings'];
}

function malformed(why: string, line = 1): HeadpondError {
  return new HeadpondError('syntax', `The notebook's front matter cannot be read: ${why}.`, {
    hint: 'Mend the lines between the two --- lines in a text editor.',
    place: { line },
  });
}

/** Keeps the comments of `head`, and keys that are someone else's. */
export function writeFrontMatter({ database, settings }: Options, head: string | undefined): string {
  const before = head === undefined ? undefined : readFrontMatter(head);
  const same = before?.database === database && JSON.stringify(before?.settings) === JSON.stringify(settings);
  if (before && same) return before.head;
  const document = documentOf(find(head ?? '').yaml ?? `headpond: ${VERSION}`);
  if (!document.has('headpond')) document.set('headpond', String(VERSION));
  if (database) document.set('database', database);
  else document.delete('database');
  if (Object.keys(settings).length > 0) document.set('settings', settings);
  else document.delete('settings');
  return `---\n${document.toString({ lineWidth: 0 })}---\n\n`;
}
