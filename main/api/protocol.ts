import { type ErrorCode, HeadpondError, type Place, type Span } from '../../engine/core/errors.ts';
import type { Warning } from '../../engine/table/job.ts';

/** What the renderer sends. Ids are its own, and last as long as the connection. */
export type Request =
  | { readonly kind: 'call'; readonly id: number; readonly method: string; readonly input?: unknown }
  | { readonly kind: 'cancel'; readonly id: number };

/** What a host answers. Every call ends with one `done` or `failed`, and the others come before it. */
export type Reply = { readonly id: number } & (
  | { readonly kind: 'progress'; readonly step: string }
  | { readonly kind: 'warning'; readonly warning: Warning }
  | { readonly kind: 'update'; readonly value: unknown }
  | { readonly kind: 'done'; readonly value: unknown }
  | { readonly kind: 'failed'; readonly error: ErrorValue }
);

/** An error as plain data, since neither transport carries a class. */
export interface ErrorValue {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint?: string;
  readonly span?: Span;
  readonly place?: Place;
}

export function toErrorValue({ code, message, hint, span, place }: HeadpondError): ErrorValue {
  // A span may be a whole syntax node.
  return { code, message, hint, span: span && { start: span.start, end: span.end }, place };
}

export function fromErrorValue({ code, message, ...details }: ErrorValue): HeadpondError {
  return new HeadpondError(code, message, details);
}

/** A menu item of the desktop app, or a file opened from the file manager. */
export type DesktopCommand =
  | { readonly name: 'new-notebook' | 'command-palette' }
  | { readonly name: 'open-notebook' | 'import-file' | 'open-table'; readonly path: string };

/** All that Electron's preload script gives the page, as `window.headpond`. */
export interface Bridge {
  send(request: Request): void;
  onReply(listener: (reply: Reply) => void): void;
  onCommand(listener: (command: DesktopCommand) => void): void;
  /** Where a dropped file is on disk, or '' when it is not. */
  pathOf(file: File): string;
}
