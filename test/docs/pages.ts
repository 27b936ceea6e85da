import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../build/paths.ts';

/** A fenced block, with the comments that lie right above it. */
const BLOCK = /^((?:<!--(?:(?!-->)[^])*-->\n+)*)(`{3,})(\w*).*\n([^]*?)^\2$/gm;
const MARKER = /<!-- (not run|setup|replace|file)(?: (\S+))?:\s([^]*?)\s-->/g;

export const PAGES = [
  'README.md',
  ...readdirSync(path.join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const textOf = (page: string) => readFileSync(path.join(ROOT, page), 'utf8');

/** A page without its code, in which a link or a heading is only an example. */
export const proseOf = (page: string) => textOf(page).replace(BLOCK, '');

/** The markers are explained in docs/contributing.md. */
export function examplesOf(page: string) {
  const text = textOf(page);
  return [...text.matchAll(BLOCK)].map(({ 1: comments, 3: language, 4: code, index }) => {
    const markers = [...comments.matchAll(MARKER)].map(([, kind, name, value]) => ({ kind, name, value }));
    const all = (kind: string) => markers.filter((marker) => marker.kind === kind);
    return {
      place: `${page}:${text.slice(0, index + comments.length).split('\n').length}`,
      language,
      code: all('replace').reduce((typed, { value }) => typed.replaceAll(...value.split(' => ')), code),
      notRun: all('not run')[0]?.value,
      setups: all('setup').map(({ value }) => value),
      files: all('file'),
    };
  });
}
