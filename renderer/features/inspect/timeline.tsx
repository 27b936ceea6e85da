import { useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, History } from 'lucide-react';
import * as Aria from 'react-aria-components';
import { FORMATS, KINDS } from '../../../engine/browser.ts';
import { tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Button, confirm, IconButton, toast } from '../../ui/index.ts';
import { type Inspected, timeOf } from './history.ts';

/** Past this, the dots would run together. */
const MOST_DOTS = 40;
const MOST_LABELS = 6;

export function Scrubber({
  inspected: { states, current, goTo },
  isLabelled,
}: {
  inspected: Inspected;
  isLabelled?: boolean;
}) {
  if (!current) return null;
  const index = states.indexOf(current);
  const last = states.length - 1;
  const goToIndex = (i: number) => states[i] && goTo(states[i]);
  const at = (i: number) => `${last === 0 ? 100 : (100 * i) / last}%`;

  return (
    <div className="scrubber">
      <div className="row">
        <span className="grow truncate" aria-live="polite" title={`${current.summary}, ${timeOf(current)}`}>
          <strong>{current.label}</strong> <span className="muted">· {current.summary}</span>
        </span>
        <IconButton
          size="small"
          icon={ChevronLeft}
          label="Earlier commit"
          repeats
          isDisabled={index === 0}
          onPress={() => goToIndex(index - 1)}
        />
        <IconButton
          size="small"
          icon={ChevronRight}
          label="Later commit"
          repeats
          isDisabled={index === last}
          onPress={() => goToIndex(index + 1)}
        />
      </div>
      {last > 0 && (
        <Aria.Slider aria-label="Commit" minValue={0} maxValue={last} value={index} onChange={goToIndex}>
          <Aria.SliderTrack className="scrubber-track">
            <span className="scrubber-fill" style={{ width: at(index) }} />
            {states.length <= MOST_DOTS &&
              states.map(({ version, changesRows }, i) => (
                <span
                  key={version}
                  className="scrubber-dot"
                  data-past={i < index || undefined}
                  data-upkeep={!changesRows || undefined}
                  style={{ left: at(i) }}
                />
              ))}
            <Aria.SliderThumb className="scrubber-thumb" />
          </Aria.SliderTrack>
        </Aria.Slider>
      )}
      {isLabelled && last > 0 && states.length <= MOST_LABELS && (
        <div className="scrubber-labels muted" aria-hidden>
          {states.map(({ version, summary }) => (
            <span key={version} className="truncate">
              {summary}
            </span>
          ))}
        </div>
      )}
    </div>
  );
}

/** Newest first. */
export function CommitList({
  inspected: { steps, states, current, goTo, overview },
}: {
  inspected: Inspected;
}) {
  return (
    <>
      <Aria.ListBox
        className="commits"
        aria-label="Commits"
        selectionMode="single"
        selectionBehavior="replace"
        disallowEmptySelection
        selectedKeys={current ? [current.version] : []}
        onSelectionChange={([version]) => {
          const step = states.find((state) => state.version === version);
          if (step) goTo(step);
        }}
      >
        {steps.toReversed().map((step) => (
          <Aria.ListBoxItem
            key={`${step.version} ${step.operation}`}
            id={step.isSnapshot ? step.version : `${step.version} ${step.operation}`}
            textValue={step.label}
            isDisabled={!step.isSnapshot}
            className="commit"
          >
            <span className="commit-label">{step.label}</span>
            <span className="grow">{step.summary}</span>
            <span className="muted small">{timeOf(step)}</span>
          </Aria.ListBoxItem>
        ))}
      </Aria.ListBox>
      {overview.hasOlderCommits && <p className="muted small">DESCRIBE HISTORY lists the older commits.</p>}
    </>
  );
}

export function RestoreButton({
  inspected: { table, current, isNewest, states, goTo, overview },
}: {
  inspected: Inspected;
}) {
  const newest = states.at(-1);
  const version = current?.version ?? '';
  const { isSuccess, error } = useQuery({
    queryKey: ['tables', 'restorable', table, version],
    queryFn: ({ signal }) => api.inspect.requireRestorable({ table, version }, { signal }).then(() => true),
    enabled: !isNewest && !overview.obstacle,
  });
  if (!current || !newest || isNewest || overview.obstacle) return null;
  if (error) {
    return (
      <span className="muted" title={error.message}>
        This commit can no longer be restored.
      </span>
    );
  }

  const restore = async () => {
    const { title, restoresByRollback } = FORMATS[KINDS[overview.kind].format];
    const consequence = restoresByRollback
      ? `${title} restores by rolling the later commits back. They are removed for good.`
      : 'This adds a commit, so the later versions stay in the history and you can go back to them.';
    const agreed = await confirm({
      title: `Restore ${table} to ${current.label.toLowerCase()}?`,
      body: `Its rows and tombstones become what they were then. ${consequence}`,
      action: 'Restore',
      isSafe: !restoresByRollback,
    });
    if (!agreed) return;
    await api.inspect.restore({ table, version: current.version });
    goTo(newest);
    tablesChanged();
    toast(`Restored ${table} to ${current.label.toLowerCase()}.`, { tone: 'success' });
  };
  return (
    <Button icon={History} isDisabled={!isSuccess} onPress={restore}>
      Restore this commit…
    </Button>
  );
}
