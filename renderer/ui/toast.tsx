import { X } from 'lucide-react';
import { asHeadpondError } from '../../engine/core/errors.ts';
import { Button } from './button.tsx';
import { type Tone, ToneIcon } from './feedback.tsx';
import { createStore, useStore } from './store.ts';

interface ToastOptions {
  readonly tone?: Tone;
  readonly detail?: string;
  readonly action?: { readonly label: string; readonly run: () => unknown };
}

const MOST_TOASTS = 3;
const toasts = createStore<readonly (ToastOptions & { id: number; message: string })[]>([]);
let toastsShown = 0;

function dismiss(id: number): void {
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

export function Toasts() {
  return (
    // The attribute keeps toasts in reach while a dialog is open.
    <section className="toasts" aria-label="Notifications" aria-live="polite" data-react-aria-top-layer>
      {useStore(toasts).map(({ id, message, detail, tone = 'neutral', action }) => (
        <div key={id} className="toast" data-tone={tone}>
          <ToneIcon tone={tone} />
          <div className="grow">
            {message}
            {detail && <div className="muted small">{detail}</div>}
          </div>
          {action && (
            <Button
              size="small"
              onPress={() => {
                dismiss(id);
                Promise.resolve(action.run()).catch(toastError);
              }}
            >
              {action.label}
            </Button>
          )}
          <Button size="small" variant="quiet" icon={X} aria-label="Dismiss" onPress={() => dismiss(id)} />
        </div>
      ))}
    </section>
  );
}
