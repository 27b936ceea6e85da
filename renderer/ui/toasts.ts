import { asHeadpondError, type Warning } from '../../engine/browser.ts';
import type { Tone } from './feedback.tsx';
import { createStore } from './store.ts';

interface ToastOptions {
  readonly tone?: Tone;
  readonly detail?: string;
  readonly action?: { readonly label: string; readonly run: () => unknown };
}

const MOST_TOASTS = 3;
export const toasts = createStore<readonly (ToastOptions & { id: number; message: string })[]>([]);
let toastsShown = 0;

export function dismiss(id: number): void {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

/** A failure stays until it is dismissed. */
export function toast(message: string, options: ToastOptions = {}): void {
  const id = ++toastsShown;
  const others = toasts.get().filter((shown) => shown.message !== message);
  toasts.set([...others, { ...options, id, message }].slice(-MOST_TOASTS));
  if (options.tone !== 'danger') setTimeout(() => dismiss(id), options.action ? 8000 : 4000);
}

/** For `.catch`. Cancelling is no failure. */
export function toastError(error: unknown): void {
  const { code, message, hint } = asHeadpondError(error);
  if (code !== 'cancelled') toast(message, { tone: 'danger', detail: hint });
}

export function toastWarning({ message, hint }: Warning): void {
  toast(message, { tone: 'warning', detail: hint });
}
