import { Dices } from 'lucide-react';
import {
  attempt,
  CAPTURE_METHODS,
  type CaptureMethod,
  DIALS,
  readSourceSettings,
  type SourcePreview,
  type SourceSettings,
  withSourceSetting,
} from '../../../engine/browser.ts';
import { count, figure, IconButton, Segmented } from '../../ui/index.ts';
import { ShareDial } from '../simulate/dials.tsx';

const LABELS: Readonly<Record<CaptureMethod, string>> = {
  log: 'Read the log',
  poll: 'Poll',
  snapshot: 'Compare snapshots',
};

interface ControlsProps {
  readonly text: string;
  readonly preview: SourcePreview | undefined;
  readonly onChange: (text: string) => void;
}

/** How changes are captured and delivered. Each control edits a comment at the top of the cell. */
export function Controls({ text, preview, onChange }: ControlsProps) {
  const settings = attempt(() => readSourceSettings(text));
  if (!settings) return null;
  const set = <Name extends keyof SourceSettings>(name: Name, value: SourceSettings[Name]) =>
    onChange(withSourceSetting(text, name, value));
  return (
    <div className="source-controls">
      <Segmented
        label="How changes are captured"
        options={CAPTURE_METHODS.map((id) => ({ id, label: LABELS[id] }))}
        value={settings.capture}
        onChange={(method) => set('capture', method)}
      />
      <div className="source-dials">
        <ShareDial dial="late" value={settings.late} onChange={(share) => set('late', share)} />
        <ShareDial dial="repeated" value={settings.repeated} onChange={(share) => set('repeated', share)} />
        <IconButton
          icon={Dices}
          label="Delay and repeat other events"
          isDisabled={settings.late + settings.repeated === 0}
          onPress={() => set('seed', (settings.seed + 1) % (DIALS.seed.max + 1))}
        />
      </div>
      <p className="muted small" role="status">
        {describe(settings)} {preview?.method === settings.capture && <Score preview={preview} />}
      </p>
    </div>
  );
}

function describe({ capture, watermark }: SourceSettings): string {
  return {
    log: 'The database notes each change as it commits.',
    poll: `After each batch, ask for the rows with a newer ${watermark}.`,
    snapshot: 'After each batch, read the whole table and compare it with the last copy.',
  }[capture];
}

function Score({ preview }: { preview: SourcePreview }) {
  const { method, changes, rowsRead } = preview;
  const missed = preview.missed.length;
  return (
    <strong className="toned" data-tone={missed > 0 ? 'warning' : 'success'}>
      Misses {missed > 0 ? figure(missed) : 'none'} of {count(changes, 'change')}
      {method !== 'log' && `, and fetches ${count(rowsRead, 'row')}`}.
    </strong>
  );
}
