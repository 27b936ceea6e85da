import { useRef } from 'react';
import type { Value } from '../../../engine/lab/notebook/pipe-table.ts';
import { typedValue } from './edits.ts';

interface ValueEditorProps {
  readonly label: string;
  readonly initial: string;
  /** Whether it was opened by typing its first letter. */
  readonly isTyped: boolean;
  /** `value` is undefined when the edit is abandoned, or changed nothing. `key` is absent when the focus simply left. */
  readonly onDone: (value: Value | undefined, key?: 'Enter' | 'Escape' | 'Tab' | 'Shift+Tab') => void;
}

export function ValueEditor({ label, initial, isTyped, onDone }: ValueEditorProps) {
  const isDone = useRef(false);
  const finish: ValueEditorProps['onDone'] = (value, key) => {
    if (!isDone.current) onDone(value, key);
    isDone.current = true;
  };
  const read = ({ value }: HTMLInputElement) => typedValue(value, isTyped ? undefined : initial);
  return (
    <input
      className="value-editor mono"
      aria-label={label}
      autoFocus
      spellCheck={false}
      placeholder="null"
      defaultValue={initial}
      onFocus={({ currentTarget }) => isTyped || currentTarget.select()}
      onBlur={({ currentTarget }) => finish(read(currentTarget))}
      onClick={(event) => event.stopPropagation()}
      onKeyDown={(event) => {
        event.stopPropagation();
        const { key } = event;
        if ((key !== 'Enter' && key !== 'Escape' && key !== 'Tab') || event.nativeEvent.isComposing) return;
        event.preventDefault();
        finish(
          key === 'Escape' ? undefined : read(event.currentTarget),
          key === 'Tab' && event.shiftKey ? 'Shift+Tab' : key,
        );
      }}
    />
  );
}
