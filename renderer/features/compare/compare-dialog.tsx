import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import {
  type Cell,
  CONTENDER_NAMES,
  type ContenderName,
  CONTENDERS,
  sequenceTexts,
} from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { Button, Checkbox, Dialog, ErrorBanner, Loading, TextField } from '../../ui/index.ts';
import { notebookInput, useNotebook } from '../notebook/index.ts';
import { isRuleOrJob, ruleIn, sourceCell, targetParts } from '../rule/cells.ts';
import { bodyOf, withBody } from '../rule/form-edits.ts';
import { Results } from './results.tsx';
import './compare.css';

type Request = Parameters<typeof api.lab.compare>[0];

export function CompareDialog({ cell, onClose }: { cell: Cell; onClose: () => void }) {
  const { cells } = useNotebook();
  const rule = ruleIn(cell);
  const source = sourceCell(cells, cell);
  const others = cells.flatMap((other) => {
    const target = other.id !== cell.id && isRuleOrJob(other, cells) ? targetParts(other) : undefined;
    const parsed = target && ruleIn(other);
    const readsSame =
      parsed && rule
        ? bodyOf(parsed, 'from') === bodyOf(rule, 'from')
        : source !== undefined && sourceCell(cells, other) === source;
    if (!target || !readsSame) return [];
    const about = parsed
      ? `SEQUENCE BY ${sequenceTexts(parsed).join(', ')}`
      : `Cell ${cells.indexOf(other) + 1}`;
    return [
      {
        id: other.id,
        label: `The ${parsed ? 'rule' : 'job'} into ${target.join('.')}`,
        about,
        text: other.text,
      },
    ];
  });
  const [chosen, setChosen] = useState<readonly string[]>([
    ...CONTENDER_NAMES,
    ...others.map(({ id }) => id),
  ]);
  const [sequence, setSequence] = useState('');
  const [sequenceError, setSequenceError] = useState<string>();
  const [request, setRequest] = useState<Request>();
  const [step, setStep] = useState('Starting');
  const { data, error } = useQuery({
    queryKey: ['compare', request],
    queryFn: ({ signal }) =>
      api.lab.compare(request as Request, {
        signal,
        onProgress: (now) => now.startsWith('Applying') && setStep(now),
      }),
    enabled: request !== undefined,
    staleTime: Infinity,
    gcTime: 0,
  });

  function start() {
    const rules: { label: string; text: string }[] = others.filter(({ id }) => chosen.includes(id));
    try {
      if (rule && sequence.trim())
        rules.unshift({
          label: `SEQUENCE BY ${sequence.trim()}`,
          text: withBody(rule, 'sequenceBy', sequence.trim()),
        });
    } catch (thrown) {
      return setSequenceError(thrown instanceof Error ? thrown.message : undefined);
    }
    setRequest({
      notebook: notebookInput(),
      rule: cell.text,
      rules,
      natives: CONTENDER_NAMES.filter((name) => chosen.includes(name)),
    });
  }

  const choice = (
    id: string,
    { label, about }: (typeof CONTENDERS)[ContenderName] | (typeof others)[number],
  ) => (
    <Checkbox
      key={id}
      isSelected={chosen.includes(id)}
      onChange={(on) => setChosen(on ? [...chosen, id] : chosen.filter((one) => one !== id))}
    >
      <span>
        {label}
        <span className="muted small">{about}</span>
      </span>
    </Checkbox>
  );

  if (request) {
    return (
      <Dialog
        title="Compare"
        size="large"
        onClose={onClose}
        footer={
          <>
            <Button onPress={() => setRequest(undefined)}>
              {(data ?? error) ? 'Choose others' : 'Stop'}
            </Button>
            <Button variant="primary" onPress={onClose}>
              Done
            </Button>
          </>
        }
      >
        {error ? (
          <ErrorBanner error={error} />
        ) : data ? (
          <Results comparison={data} />
        ) : (
          <div className="compare-wait">
            <Loading>{step}…</Loading>
          </div>
        )}
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Compare this rule with…"
      onClose={onClose}
      onSubmit={start}
      footer={
        <>
          <Button onPress={onClose}>Cancel</Button>
          <Button
            variant="primary"
            type="submit"
            autoFocus
            isDisabled={chosen.length === 0 && !sequence.trim()}
          >
            Compare
          </Button>
        </>
      }
    >
      <p className="muted">
        Each gets the same batches on a real scratch table. Your tables are not touched.
      </p>
      <div className="contenders" role="group" aria-label="What to compare with">
        {CONTENDER_NAMES.map((name) => choice(name, CONTENDERS[name]))}
        {others.map((other) => choice(other.id, other))}
      </div>
      {rule && (
        <TextField
          mono
          label="This rule with another sequence"
          placeholder="optional, such as changed_at"
          value={sequence}
          error={sequenceError}
          onChange={(text) => {
            setSequence(text);
            setSequenceError(undefined);
          }}
        />
      )}
    </Dialog>
  );
}
