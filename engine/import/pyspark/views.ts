import { quoteName } from '../../sql/syntax/names.ts';
import { type Facts, Frame } from './frame.ts';
import type { Script, View } from './script.ts';

export function defineView(frame: Frame, typed: string): View {
  const { script, facts } = frame;
  const name = script.views.has(typed.toLowerCase()) ? script.newName(typed) : quoteName(typed);
  script.reserve(typed);
  script.emit(`CREATE OR REPLACE TEMPORARY VIEW ${name} AS\n${frame.sql()}`);
  const view = {
    name,
    reads: facts.reads,
    pins: new Map([...script.pinsIn(frame.sql()), ...facts.pins]),
    columns: facts.columns,
  };
  script.views.set(typed.toLowerCase(), view);
  return view;
}

export function viewOf(script: Script, { name, ...view }: View, facts: Partial<Facts> = {}): Frame {
  return Frame.of(script, name, { ...view, ...facts });
}

/** A table or a view, by its SQL name. `typed` is the name or the path as the job has it. */
export function relationOf(script: Script, name: string, typed = name, facts: Partial<Facts> = {}): Frame {
  const view = script.views.get(typed.toLowerCase());
  if (view) return viewOf(script, view, facts);
  const key = script.key(name);
  const table = script.tables.get(key);
  script.hasInputs ||= !table;
  if (!table) script.inputs.add(name);
  script.reserve(name);
  return Frame.of(script, name, {
    columns: script.givenColumns(typed, name) ?? table?.columns,
    reads: new Set([key]),
    ...facts,
  });
}
