import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { formatSettings, parseSettings } from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { askText, Dialog, ErrorBanner, showDialog, TextField } from '../../ui/index.ts';
import { current } from './documents.ts';

export function setDatabase(name: string): void {
  current.get().edit((notebook) => ({ ...notebook, database: name === 'default' ? undefined : name }));
}

export function askDatabase() {
  return askText({
    title: 'Use a new database',
    label: 'Name',
    description: 'It is created when a cell first needs it.',
    action: 'Use it',
    submit(name) {
      if (!/^\w+$/.test(name)) throw new Error('Use only letters, digits and underscores.');
      setDatabase(name.toLowerCase());
    },
  });
}

export function showSettings(): void {
  void showDialog((close) => <SettingsDialog onClose={close} />);
}

function SettingsDialog({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState(() => formatSettings(current.get().notebook.settings));
  const saving = useMutation({
    async mutationFn() {
      const settings = parseSettings(text);
      await api.notebooks.checkSettings(settings);
      current.get().edit((notebook) => ({ ...notebook, settings }));
    },
    onSuccess: onClose,
  });
  return (
    <Dialog
      title="Notebook settings"
      onClose={onClose}
      onSubmit={() => saving.mutate()}
      action="Save"
      isPending={saving.isPending}
    >
      <TextField
        autoFocus
        mono
        rows={8}
        label="Spark and Hudi settings"
        placeholder="spark.sql.session.timeZone Asia/Kolkata"
        description="One to a line. Paste them from spark-defaults.conf, SET statements or --conf flags. A setting that could change a row and is not implemented is refused."
        value={text}
        onChange={setText}
      />
      {saving.error && <ErrorBanner error={saving.error} />}
    </Dialog>
  );
}
