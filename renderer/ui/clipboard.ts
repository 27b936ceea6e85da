import { toast, toastError } from './toast.tsx';

/** Copies, and says so or why not. */
export function copyText(text: string, done = 'Copied.'): Promise<void> {
  return navigator.clipboard.writeText(text).then(() => toast(done, { tone: 'success' }), toastError);
}
