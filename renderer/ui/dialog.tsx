import { X } from 'lucide-react';
import { Fragment, type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import * as Aria from 'react-aria-components';
import { asHeadpondError } from '../../engine/browser.ts';
import { Button, Submitting } from './button.tsx';
import { ErrorBanner } from './feedback.tsx';
import { isRepeatedClick, useOneAtATime } from './once.ts';
import { reveal } from './reveal.ts';
import { createStore, useStore } from './store.ts';
import './overlay.css';

interface DialogProps {
  readonly title: string;
  readonly size?: 'small' | 'medium' | 'large';
  readonly onClose: () => void;
  /**
   * Makes the dialog a form, which Enter or a `type="submit"` button sends. If it returns a promise, the form is not
   * sent again until that settles, and a failure is shown in the dialog.
   */
  readonly onSubmit?: () => unknown;
  /** The name of the button that sends the form, which comes after Cancel. */
  readonly action?: string;
  readonly isDisabled?: boolean;
  readonly isPending?: boolean;
  /** Other buttons in place of those two, with the main one last. */
  readonly footer?: ReactNode;
  readonly children: ReactNode;
}

const DISCARD = { title: 'Discard what you typed?', body: 'It has not been saved.', action: 'Discard' };

/** Open for as long as it is rendered. Unless it is small, Escape asks before it discards what was typed. */
export function Dialog(props: DialogProps) {
  const { title, size = 'medium', onClose, onSubmit, action, isDisabled, isPending, children } = props;
  const Frame = onSubmit ? 'form' : 'div';
  const hasTyping = useRef(false);
  const [error, setError] = useState<unknown>();
  const sending = useOneAtATime((thrown) => asHeadpondError(thrown).code === 'cancelled' || setError(thrown));

  function noteTyping(): void {
    hasTyping.current = true;
    setError(undefined);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // A field that used the key, as an editor does to close its completions, has prevented its default.
    if (!event.defaultPrevented) return;
    if (event.key === 'Escape') event.stopPropagation();
    else if (event.key === 'Backspace' || event.key === 'Delete') noteTyping();
  }

  async function dismiss(): Promise<void> {
    const asks = onSubmit && hasTyping.current && size !== 'small';
    if (!asks || (await confirm(DISCARD))) onClose();
  }

  const footer = action ? (
    <>
      <Button onPress={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" isDisabled={isDisabled} isPending={isPending}>
        {action}
      </Button>
    </>
  ) : (
    props.footer
  );
  return (
    <Aria.ModalOverlay
      className="backdrop"
      isOpen
      isDismissable={!onSubmit}
      shouldCloseOnInteractOutside={() => !isRepeatedClick()}
      onOpenChange={() => void dismiss()}
    >
      <Aria.Modal className="modal" data-size={size}>
        <Aria.Dialog>
          <Frame
            className="dialog"
            onInput={noteTyping}
            onPaste={noteTyping}
            onKeyDown={onKeyDown}
            onSubmit={(event) => {
              event.preventDefault();
              event.stopPropagation();
              if (!onSubmit || isRepeatedClick()) return;
              setError(undefined);
              sending.run(onSubmit);
            }}
          >
            <div className="dialog-head">
              <Aria.Heading slot="title">{title}</Aria.Heading>
              <Button variant="quiet" icon={X} aria-label="Close" onPress={() => void dismiss()} />
            </div>
            <div className="dialog-body stack" tabIndex={onSubmit ? undefined : 0}>
              {children}
              {error !== undefined && (
                <div ref={reveal}>
                  <ErrorBanner error={error} />
                </div>
              )}
            </div>
            {footer && (
              <div className="dialog-foot">
                <Submitting value={sending.isPending}>{footer}</Submitting>
              </div>
            )}
          </Frame>
        </Aria.Dialog>
      </Aria.Modal>
    </Aria.ModalOverlay>
  );
}

const shown = createStore<readonly { readonly id: number; readonly node: ReactNode }[]>([]);
let dialogsShown = 0;

/** Opens a dialog from anywhere, such as a command. Resolves with what `close` is given. */
export function showDialog<T = never>(
  render: (close: (value?: T) => void) => ReactNode,
): Promise<T | undefined> {
  const id = ++dialogsShown;
  return new Promise((resolve) => {
    const node = render((value) => {
      shown.set(shown.get().filter((dialog) => dialog.id !== id));
      resolve(value);
    });
    shown.set([...shown.get(), { id, node }]);
  });
}

export function Dialogs() {
  return useStore(shown).map(({ id, node }) => <Fragment key={id}>{node}</Fragment>);
}

interface Question {
  readonly title: string;
  readonly body: ReactNode;
  readonly action: string;
  /** Nothing is lost by agreeing, so Enter agrees. */
  readonly isSafe?: boolean;
}

export async function confirm({ title, body, action, isSafe = false }: Question): Promise<boolean> {
  const answer = await showDialog<boolean>((close) => (
    <Dialog
      title={title}
      size="small"
      onClose={close}
      footer={
        <>
          <Button autoFocus={!isSafe} onPress={() => close()}>
            Cancel
          </Button>
          <Button autoFocus={isSafe} variant={isSafe ? 'primary' : 'danger'} onPress={() => close(true)}>
            {action}
          </Button>
        </>
      }
    >
      {typeof body === 'string' ? <p>{body}</p> : body}
    </Dialog>
  ));
  return answer === true;
}
