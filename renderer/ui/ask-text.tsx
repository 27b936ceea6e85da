import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { asHeadpondError } from '../../engine/browser.ts';
import { Dialog, showDialog } from './dialog.tsx';
import { TextField } from './fields.tsx';

interface Question {
  readonly title: string;
  readonly label: string;
  readonly description?: string;
  readonly value?: string;
  readonly action: string;
  /** What it throws is shown under the field, and the dialog stays. */
  readonly submit: (text: string) => unknown;
}

/** Asks for one line of text, such as a name. */
export function askText(question: Question): Promise<unknown> {
  return showDialog((close) => <TextDialog {...question} onClose={close} />);
}

function TextDialog({
  title,
  label,
  description,
  value = '',
  action,
  submit,
  onClose,
}: Question & { onClose: () => void }) {
  const [text, setText] = useState(value);
  const sending = useMutation({ mutationFn: async () => submit(text.trim()), onSuccess: () => onClose() });
  const error = sending.error && asHeadpondError(sending.error);
  return (
    <Dialog
      title={title}
      size="small"
      onClose={onClose}
      onSubmit={() => sending.mutateAsync().catch(() => undefined)}
      action={action}
      isDisabled={!text.trim()}
    >
      <TextField
        autoFocus
        label={label}
        description={description}
        error={error ? `${error.message} ${error.hint ?? ''}` : undefined}
        value={text}
        onChange={(typed) => {
          setText(typed);
          sending.reset();
        }}
        onFocus={({ target }) => target instanceof HTMLInputElement && target.select()}
      />
    </Dialog>
  );
}
