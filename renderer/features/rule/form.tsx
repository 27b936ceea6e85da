import * as Aria from 'react-aria-components';
import {
  type Cell,
  expectedOrder,
  FORMAT_NAMES,
  FORMATS,
  hasName,
  KINDS,
  kindsOf,
  type RuleText,
  textOf,
  withExpectedOrder,
} from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { Checkbox, type Option, Select } from '../../ui/index.ts';
import { typingInto } from '../notebook/index.ts';
import { keyNames } from './cells.ts';
import { DraftField } from './draft-field.tsx';
import {
  bodyOf,
  checked,
  type Creates,
  createsOf,
  requireOrder,
  storedOf,
  type TextClause,
  withBody,
  withCreates,
  withKeys,
  withStored,
  withTarget,
} from './form-edits.ts';
import { useLive } from './live.ts';

const CREATES: readonly Option<Creates>[] = [
  ...FORMAT_NAMES.flatMap((format) =>
    kindsOf(format).map((id, _, all) => ({
      id,
      label: all.length > 1 ? KINDS[id].long : FORMATS[format].title,
    })),
  ),
  { id: 'existing', label: 'Do not create it', description: 'The table must exist' },
];

/** The rule's clauses as fields. The text is the only state, so the form and the SQL cannot disagree. */
export function RuleForm({ cell, rule }: { cell: Cell; rule: RuleText }) {
  const { apply } = rule;
  const write = typingInto(cell);
  const keys = keyNames(rule);
  const { data: schema } = useLive('columns', api.lab.columns, cell);
  const columns = schema?.map(({ name }) => name) ?? keys;
  const clause = (name: TextClause, label: string, placeholder?: string) => (
    <DraftField
      label={label}
      placeholder={placeholder}
      value={bodyOf(rule, name)}
      onChange={(body) => write(withBody(rule, name, body))}
    />
  );

  return (
    <div className="rule-form padded" role="group" aria-label="The rule as a form">
      {clause('from', 'Events from')}
      <DraftField
        label="Into table"
        value={textOf(rule.text, apply.target)}
        onChange={(name) => write(withTarget(rule, name))}
      />
      <Select
        label="If missing, create as"
        options={CREATES}
        value={createsOf(rule)}
        onChange={(creates) => write(withCreates(rule, creates))}
      />
      <div className="whole">
        <Chips
          label="Key"
          all={columns}
          chosen={columns.filter((name) => hasName(keys, name))}
          onChange={(names) => write(withKeys(rule, names))}
        />
        {schema && (
          <Chips
            label="Store"
            all={columns}
            chosen={storedOf(rule, columns)}
            onChange={(names) => write(withStored(rule, columns, names))}
          />
        )}
      </div>
      {!apply.from.snapshot && (
        <>
          <div className="wide">{clause('sequenceBy', 'Sequence: the highest wins', 'changed_at, lsn')}</div>
          <DraftField
            label="True order, to check against"
            placeholder="not known"
            value={expectedOrder(rule.text) ?? ''}
            onChange={(order) => write(withExpectedOrder(rule.text, requireOrder(order)))}
          />
          {clause('deleteWhen', 'Delete when', 'never')}
          {clause('truncateWhen', 'Truncate when', 'never')}
          {clause('where', 'Use only events where', 'all')}
        </>
      )}
      <div className="whole row wrap rule-switches">
        <Checkbox
          isSelected={apply.ignoreNullUpdates !== undefined}
          onChange={(on) => write(checked(rule, { ignoreNullUpdates: on ? 'IGNORE NULL UPDATES' : null }))}
        >
          A null keeps the old value
        </Checkbox>
        <Checkbox
          isSelected={apply.storedAs?.scdType === 2}
          onChange={(on) =>
            write(
              checked(
                rule,
                on ? { storedAs: 'STORED AS SCD TYPE 2' } : { storedAs: null, trackHistory: null },
              ),
            )
          }
        >
          Keep history (SCD type 2)
        </Checkbox>
      </div>
    </div>
  );
}

interface ChipsProps {
  readonly label: string;
  readonly all: readonly string[];
  readonly chosen: readonly string[];
  readonly onChange: (names: string[]) => void;
}

function Chips({ label, all, chosen, onChange }: ChipsProps) {
  return (
    <div className="chips">
      <span className="field-label" aria-hidden>
        {label}
      </span>
      <Aria.ToggleButtonGroup
        aria-label={label}
        className="row wrap"
        selectionMode="multiple"
        disallowEmptySelection
        selectedKeys={chosen}
        onSelectionChange={(names) => onChange(all.filter((name) => names.has(name)))}
      >
        {all.map((name) => (
          <Aria.ToggleButton key={name} id={name} className="chip mono">
            {name}
          </Aria.ToggleButton>
        ))}
      </Aria.ToggleButtonGroup>
    </div>
  );
}
