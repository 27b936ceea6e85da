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
  if (/^s3[an]?:\/\/[^/:]*:.*@/i.test(typed)) {
    throw new HeadpondError('invalid', 'An S3 location cannot hold access keys.', {
      hint: 'Write s3://bucket/path, and give the keys in a profile or in the AWS_* variables.',
    });
  }
  if (/^s3[an]?:\/\//i.test(typed)) return typed.replace(/^\w+:/, 's3:').replace(/\/+$/, '');
  if (/^file:/i.test(typed)) return toLocation(fileURLToPath(typed));
  const scheme = /^([a-z][a-z0-9+.-]+):\/\//i.exec(typed)?.[1];
  if (scheme) throw unsupported(`The scheme ${scheme}://`, { hint: 'Use a local path or an s3:// URL.' });
  const expanded = typed.replace(/^~(?=$|[/\\])/, () => homedir());
  const slashed = path.resolve(base, expanded).split(path.sep).join('/');
  return slashed.replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** A location inside `folder`. Parts may come from a table's own files, so none may climb out. */
export function inside(folder: string, ...parts: string[]): string {
  const relative = parts.filter((part) => part !== '').join('/');
  const steps = relative.split(path.sep === '/' ? '/' : /[/\\]/);
  if (steps.includes('..') || relative.includes('\0')) {
    throw new HeadpondError('corrupt', `The path ${JSON.stringify(relative)} leads outside ${folder}.`);
  }
  if (path.sep !== '/' && !isRemote(folder)) steps.forEach(requireFitForWindows);
  return relative === '' ? folder : `${folder}/${relative}`;
}

/** Windows would drop a name's last dots and spaces, and take `a:b` for a hidden part of the file `a`. */
function requireFitForWindows(name: string): void {
  if (name === '.' || !/[<>:"|?*]|[. ]$/.test(name)) return;
  throw new HeadpondError('invalid', `Windows cannot hold a file or folder named ${JSON.stringify(name)}.`, {
    hint: 'If it is a partition value, partition by another column, or keep the table on S3.',
  });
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

/** The checksum that Hadoop keeps beside a local file. It must go when the file goes or changes. */
export function checksumsOf(location: string): string[] {
  return isRemote(location) ? [] : [`${parentOf(location)}/.${baseName(location)}.crc`];
}
