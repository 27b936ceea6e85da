import { useMutation, useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { useState } from 'react';
import { api } from '../../host/index.ts';
import { deliver } from '../../host/results.ts';
import { Banner, Button, Dialog, ErrorBanner, Loading, Select, showDialog, toast } from '../../ui/index.ts';
import './export.css';

type Subject = Parameters<typeof api.spark.preview>[0];

/** Shows a rule or a pipeline as a Spark job, or why it cannot be one. */
export function showExport(subject: Subject): void {
  void showDialog((close) => <ExportDialog subject={subject} onClose={close} />);
}

function ExportDialog({ subject, onClose }: { subject: Subject; onClose: () => void }) {
  const { data: job, error } = useQuery({
    queryKey: ['export', subject],
    queryFn: ({ signal }) => api.spark.preview(subject, { signal }),
    staleTime: Infinity,
    gcTime: 0,
  });
  const saving = useMutation({
    mutationFn: async () => deliver(await api.spark.save(subject)),
    onSuccess(saved) {
      if (saved.kind === 'saved') toast(`Saved ${saved.path}`);
      if (saved.kind !== 'cancelled') onClose();
    },
  });
  const [path, setPath] = useState('job.py');
  const failure = error ?? saving.error;

  return (
    <Dialog
      title="Export to Spark"
      size={error ? 'medium' : 'large'}
      onClose={onClose}
      footer={
        <>
          <Button onPress={onClose}>Cancel</Button>
          <Button
            variant="primary"
            icon={Download}
            isDisabled={!job || saving.isPending}
            onPress={() => saving.mutate()}
          >
            Save as zip
          </Button>
        </>
      }
    >
      {failure && <ErrorBanner error={failure} />}
      {!job && !error && <Loading />}
      {job && (
        <>
          <Banner title="A PySpark job for Spark 4.0, which keeps the table's tombstones.">
            {job.notes.map((note) => (
              <div key={note}>{note}</div>
            ))}
          </Banner>
          <Select
            label="File"
            options={job.files.map((file) => ({ id: file.path, label: file.path }))}
            value={path}
            onChange={setPath}
          />
          <pre key={path} className="exported-file" role="region" aria-label={path} tabIndex={0}>
            {job.files.find((file) => file.path === path)?.text}
          </pre>
        </>
      )}
    </Dialog>
  );
}
