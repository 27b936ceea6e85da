import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { HeadpondError, unsupported } from '../core/errors.ts';

export function isRemote(location: string): boolean {
  return location.startsWith('s3://');
}

/** The one spelling of what a user typed: absolute, with `/`, and no slash at the end. */
export function toLocation(typed: string, base = process.cwd()): string {
  if (typed.trim() === '') throw new HeadpondError('invalid', 'The path is empty.');
  if (/^s3[an]?:\/\//i.test(typed)) return typed.replace(/^\w+:/, 's3:').replace(/\/+$/, '');
  if (/^file:/i.test(typed)) return toLocation(fileURLToPath(typed));
  const scheme = /^([a-z][a-z0-9+.-]+):\/\//i.exec(typed)?.[1];
  if (scheme) throw unsupported(`The scheme ${scheme}://`, { hint: 'Use a local path or an s3:// URL.' });
  const expanded = typed.replace(/^~(?=$|[/\\])/, () => homedir());
  return path.resolve(base, expanded).split(path.sep).join('/');
}

/** A location inside `folder`. Parts may come from a table's own files, so none may climb out. */
export function inside(folder: string, ...parts: string[]): string {
  const relative = parts.filter((part) => part !== '').join('/');
  const steps = relative.split(path.sep === '/' ? '/' : /[/\\]/);
  if (steps.includes('..') || relative.includes('\0')) {
    throw new HeadpondError('corrupt', `The path ${JSON.stringify(relative)} leads outside ${folder}.`);
  }
  return relative === '' ? folder : `${folder}/${relative}`;
}

export function relativeTo(folder: string, location: string): string {
  return location.slice(folder.length + 1);
}

export function baseName(location: string): string {
  return location.slice(location.lastIndexOf('/') + 1);
}

export function parentOf(location: string): string {
  return location.slice(0, Math.max(location.lastIndexOf('/'), 0));
}
