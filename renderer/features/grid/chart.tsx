import * as Plot from '@observablehq/plot';
import { useQuery } from '@tanstack/react-query';
import { useLayoutEffect, useRef, useState } from 'react';
import { type Field, isNumeric } from '../../../engine/core/types.ts';
import type { Cell, View } from '../../host/results.ts';
import { count, ErrorBanner, Loading, Select } from '../../ui/index.ts';
import type { GridColumn } from './columns.ts';
import { fetchRange } from './rows.ts';

const MOST_ROWS = 10_000;
const MOST_BARS = 40;
const MOST_SERIES = 10;
const NONE = 'none';

const KINDS = [
  { id: 'bar', label: 'Bars' },
  { id: 'line', label: 'Line' },
  { id: 'dot', label: 'Dots' },
] as const;

interface Choice {
  readonly kind: (typeof KINDS)[number]['id'];
  readonly x: GridColumn | undefined;
  /** Without one, rows are counted. */
  readonly y: GridColumn | undefined;
  readonly series: GridColumn | undefined;
}

const isTime = ({ type }: Field) => type.kind === 'date' || type.kind.startsWith('timestamp');

function firstChoice(columns: readonly GridColumn[]): Choice {
  const x = columns.find(({ type }) => !isNumeric(type)) ?? columns[0];
  const y = columns.findLast((column) => column !== x && isNumeric(column.type));
  return { kind: x && y && (isTime(x) || isNumeric(x.type)) ? 'line' : 'bar', x, y, series: undefined };
}

export default function Chart({
  id,
  view,
  total,
  columns,
}: {
  id: string;
  view: View;
  total: number;
  columns: readonly GridColumn[];
}) {
  const [choice, setChoice] = useState(() => firstChoice(columns));
  const [notes, setNotes] = useState<readonly string[]>([]);
  const holder = useRef<HTMLDivElement>(null);
  const { data: rows, error } = useQuery({
    queryKey: ['result', id, view, 'chart'],
    queryFn: ({ signal }) => fetchRange(id, view, 0, MOST_ROWS, signal),
    staleTime: Infinity,
    gcTime: 0,
    structuralSharing: false,
  });

  useLayoutEffect(() => {
    const element = holder.current;
    if (!element || !rows) return;
    let width = 0;
    const observer = new ResizeObserver(() => {
      if (width === element.clientWidth) return;
      width = element.clientWidth;
      const drawn = draw(rows, choice, width);
      element.replaceChildren(drawn.figure);
      setNotes(drawn.notes);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [rows, choice]);

  const picker = (label: string, part: 'x' | 'y' | 'series', among: readonly GridColumn[], none?: string) => (
    <Select
      label={label}
      options={[
        ...(none ? [{ id: NONE, label: none }] : []),
        ...among.map(({ index, name }) => ({ id: String(index), label: name })),
      ]}
      value={String(choice[part]?.index ?? NONE)}
      onChange={(index) =>
        setChoice({ ...choice, [part]: among.find((column) => String(column.index) === index) })
      }
    />
  );
  const limits = [
    ...(total > MOST_ROWS
      ? [
          `Drawn from the first ${count(MOST_ROWS, 'row')} of ${total.toLocaleString('en-US')}. Use GROUP BY to chart them all.`,
        ]
      : []),
    ...notes,
  ];
  return (
    <div className="chart stack padded">
      <div className="chart-choices">
        <Select
          label="Chart"
          options={KINDS}
          value={choice.kind}
          onChange={(kind) => setChoice({ ...choice, kind })}
        />
        {picker('Across', 'x', columns)}
        {picker(
          'Up',
          'y',
          columns.filter(({ type }) => isNumeric(type)),
          'Count of rows',
        )}
        {picker('Colour by', 'series', columns, 'Nothing')}
      </div>
      {error ? <ErrorBanner error={error} /> : !rows && <Loading />}
      <div
        ref={holder}
        className="chart-figure"
        role="img"
        aria-label={`${choice.y?.name ?? 'Rows'} by ${choice.x?.name}`}
      />
      {limits.length > 0 && <p className="muted small">{limits.join(' ')}</p>}
    </div>
  );
}

/** Times are shown as the grid shows them, so they are read and drawn as if in UTC. */
function onScale(value: Cell | undefined, column: Field) {
  if (value == null) return null;
  if (isTime(column))
    return new Date(`${String(value).replace(' ', 'T')}${column.type.kind === 'date' ? '' : 'Z'}`);
  return isNumeric(column.type) ? Number(value) : String(value);
}

function draw(rows: readonly Cell[][], { kind, x, y, series }: Choice, width: number) {
  const isBanded = kind === 'bar' || !x || !(isTime(x) || isNumeric(x.type));
  const all = rows.map((row) => ({
    x: !x || isBanded ? String(row[x?.index ?? 0]) : onScale(row[x.index], x),
    y: y ? onScale(row[y.index], y) : 1,
    series: series ? String(row[series.index]) : '',
  }));
  const bands = isBanded ? [...new Set(all.map((point) => point.x))] : [];
  const names = [...new Set(all.map((point) => point.series))];
  const [shownBands, shownNames] = [bands.slice(0, MOST_BARS), names.slice(0, MOST_SERIES)];
  const points = all.filter(
    (point) => (!isBanded || shownBands.includes(point.x)) && shownNames.includes(point.series),
  );
  const colour = series ? 'series' : 'var(--accent)';
  const summed = (options: object) => Plot.groupX({ y: 'sum' }, { x: 'x', y: 'y', tip: true, ...options });
  const mark = {
    bar: () =>
      Plot.barY(points, summed({ fill: colour, inset: Math.max(0, (width / shownBands.length - 110) / 2) })),
    line: () => Plot.lineY(points, summed({ stroke: colour })),
    dot: () =>
      Plot.dot(points, y ? { x: 'x', y: 'y', fill: colour, r: 2.5, tip: true } : summed({ fill: colour })),
  }[kind]();
  const isSummed =
    kind !== 'dot' &&
    new Set(points.map((point) => `${String(point.x)}\0${point.series}`)).size < points.length;
  const isCrowded = shownBands.join('').length * 7 > width - 120;
  const figure = Plot.plot({
    width,
    height: 260,
    marginLeft: 56,
    marginTop: 28,
    marginBottom: isCrowded ? 76 : 38,
    x: {
      label: x?.name,
      ...(isBanded && {
        type: kind === 'bar' ? 'band' : 'point',
        domain: shownBands,
        tickRotate: isCrowded ? -35 : 0,
        tickFormat: (name: string) => (name.length > 16 ? `${name.slice(0, 15)}…` : name),
      }),
    },
    y: { label: y ? (isSummed ? `Sum of ${y.name}` : y.name) : 'Rows', grid: true, nice: true },
    color: series && { legend: true, type: 'categorical', domain: shownNames },
    marks: [mark, kind === 'bar' ? Plot.ruleY([0]) : null],
  });
  // The holder names the whole picture. Its parts have no role that could take a label.
  for (const part of figure.querySelectorAll('[aria-label]')) part.removeAttribute('aria-label');
  const cut = (list: readonly unknown[], most: number, column?: Field) =>
    list.length > most
      ? [
          `Only the first ${most} of ${list.length.toLocaleString('en-US')} values of ${column?.name} are drawn.`,
        ]
      : [];
  return { figure, notes: [...cut(bands, MOST_BARS, x), ...cut(names, MOST_SERIES, series)] };
}
