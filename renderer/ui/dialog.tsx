import { X } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import * as Aria from 'react-aria-components';
import { Button } from './button.tsx';
import { createStore, useStore } from './store.ts';
import './overlay.css';

interface DialogProps {
  readonly title: string;
  readonly size?: 'small' | 'medium' | 'large';
  readonly onClose: () => void;
  /** Makes the dialog a form, which Enter or a `type="submit"` button sends. */
  readonly onSubmit?: () => void;
  /** The buttons, with the main one last. */
  readonly footer?: ReactNode;
  readonly children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, size = 'medium', onClose, onSubmit, footer, children }: DialogProps) {
  const Frame = onSubmit ? 'form' : 'div';
  return (
    <Aria.ModalOverlay className="backdrop" isOpen isDismissable={!onSubmit} onOpenChange={onClose}>
      <Aria.Modal className="modal" data-size={size}>
        <Aria.Dialog>
          <Frame
            className="dialog"
            onSubmit={(event) => {
              event.preventDefault();
              event.stopPropagation();
              onSubmit?.();
            }}
          >
            <div className="dialog-head">
              <Aria.Heading slot="title">{title}</Aria.Heading>
              <Button variant="quiet" icon={X} aria-label="Close" onPress={onClose} />
            </div>
            <div className="dialog-body stack" tabIndex={onSubmit ? undefined : 0}>
              {children}
            </div>
            {footer && <div className="dialog-foot">{footer}</div>}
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

export async function confirm(question: {
  title: string;
  body: ReactNode;
  action: string;
  isDanger?: boolean;
}) {
  const answer = await showDialog<boolean>((close) => (
    <Dialog
      title={question.title}
      size="small"
      onClose={() => close()}
      footer={
        <>
          <Button autoFocus={question.isDanger} onPress={() => close()}>
            Cancel
          </Button>
          <Button
            autoFocus={!question.isDanger}
            variant={question.isDanger ? 'danger' : 'primary'}
            onPress={() => close(true)}
          >
            {question.action}
          </Button>
        </>
      }
    >
      {typeof question.body === 'string' ? <p>{question.body}</p> : question.body}
    </Dialog>
  ));
  return answer === true;
}
