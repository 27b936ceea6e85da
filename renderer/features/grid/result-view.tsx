import { Copy, Download, Ellipsis, ListFilter, Maximize2, Type } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useMemo, useState } from 'react';

import type { Cell, ResultInfo, View } from '../../host/results.ts';
import {
  Button,
  count,
  ErrorBanner,
  figure,
  FrameHead,
  IconButton,
  Loading,
  Menu,
  MenuItem,
  Segmented,
  Spinner,
  toastError,
} from '../../ui/index.ts';
import { columnsOf, isHudiColumn } from './columns.ts';
import { copyRange } from './copy.ts';
import { ExportMenu } from './export-menu.tsx';
import { Filters } from './filters.tsx';
import { Grid } from './grid.tsx';
import { useFirstPage } from './rows.ts';
import type { Range } from './selection.ts';
import { ValuePane } from './value-pane.tsx';

import './grid.css';

const Chart = lazy(() => import('./chart.tsx'));

interface ResultViewProps {
  readonly result: ResultInfo;
  readonly title?: string;
  /** `MenuItem`s for the result's menu. */
  readonly menu?: ReactNode;
  /** The most rows to make room for. */
  readonly visibleRows?: number;
  /** Puts each column's type beside its name. The result's menu can change it. */
  readonly showTypes?: boolean;
  /** Gets the row's values in text, by column. */
  readonly onSelectRow?: (row: Record<string, string | null>) => void;
}

const MODES = [
  { id: 'rows', label: 'Rows' },
  { id: 'chart', label: 'Chart' },
] as const;

const HUDI_COLUMNS = [0, 1, 2, 3, 4];
const NO_ROWS: Cell[][] = [];

/** A held result, with its heading and tools. It goes directly inside a frame. */
export function ResultView(props: ResultViewProps) {
  return <OneResult key={props.result.id} {...props} />;
}

function OneResult({
  result,
  title = 'Result',
  menu,
  visibleRows = 10,
  showTypes = false,
  onSelectRow,
}: ResultViewProps) {
  const { id, schema, rowCount } = result;
  // SELECT * puts Hudi's five columns first, where they would push the table's own out of sight.
  const hasHudiColumns = schema.length > 5 && schema.slice(0, 5).every(isHudiColumn);
  const [view, setView] = useState<View>(hasHudiColumns ? { hidden: HUDI_COLUMNS } : {});
  const [mode, setMode] = useState<'rows' | 'chart'>('rows');
  const [shows, setShows] = useState({ filters: false, value: false, types: showTypes });
  const [range, setRange] = useState<Range>();
  const [row, setRow] = useState<readonly Cell[]>();
  const { data, error, isPlaceholderData } = useFirstPage(id, view);
  const total = data?.total ?? rowCount;

  const { hidden } = view;
  const columns = useMemo(
    () => columnsOf(schema).filter(({ index }) => !hidden?.includes(index)),
    [schema, hidden],
  );
  const focused = range && range.focus.row >= 0 ? columns[range.focus.column] : undefined;
  const toggle = (part: keyof typeof shows) => setShows({ ...shows, [part]: !shows[part] });

  function changeView(next: View): void {
    setView(next);
    if (range?.focus.row !== -1) setRange(undefined);
  }

  function toggleHudiColumns(): void {
    const isOwn = ({ column }: { column: number }) => !HUDI_COLUMNS.includes(column);
    const [sort, filters] = [view.sort?.filter(isOwn), view.filters?.filter(isOwn)];
    setView({ ...view, sort, filters, hidden: hidden ? undefined : HUDI_COLUMNS });
    setRange(undefined);
  }

  function sortBy(column: number, isFurther: boolean): void {
    const was = view.sort?.find((key) => key.column === column);
    const others = isFurther ? (view.sort?.filter((key) => key !== was) ?? []) : [];
    changeView({
      ...view,
      sort: was?.descending ? others : [...others, { column, descending: was !== undefined }],
    });
  }

  const copy = (what?: Range) => void copyRange({ id, view, total, columns }, what).catch(toastError);
  const size = total === rowCount ? count(rowCount, 'row') : `${figure(total)} of ${count(rowCount, 'row')}`;
  return (
    <div className="result">
      <FrameHead
        title={title}
        subtitle={
          <span className="row">
            <span role="status">{size}</span>
            {isPlaceholderData && <Spinner />}
            {hasHudiColumns && (
              <Button size="small" variant="quiet" onPress={toggleHudiColumns}>
                {hidden ? '+ 5 Hudi columns' : 'Hide Hudi’s columns'}
              </Button>
            )}
          </span>
        }
        actions={
          <>
            {rowCount > 1 && <Segmented label="Show as" options={MODES} value={mode} onChange={setMode} />}
            {rowCount > 1 && (
              <IconButton
                icon={ListFilter}
                label="Search and filter"
                aria-expanded={shows.filters}
                onPress={() => {
                  toggle('filters');
                  if (shows.filters) changeView({ sort: view.sort, hidden });
                }}
              />
            )}
            <ExportMenu
              {...{ id, view, total }}
              name={title === 'Result' ? 'result' : title}
              trigger={<IconButton icon={Download} label="Export" />}
            />
            <Menu trigger={<IconButton icon={Ellipsis} label="Result menu" />}>
              <MenuItem icon={Copy} onAction={() => copy()}>
                Copy all rows
              </MenuItem>
              <MenuItem
                icon={Maximize2}
                shortcut="Enter"
                isDisabled={!focused}
                onAction={() => setShows({ ...shows, value: true })}
              >
                Show the whole value
              </MenuItem>
              <MenuItem icon={Type} isChecked={shows.types} onAction={() => toggle('types')}>
                Show the types
              </MenuItem>
              {menu}
            </Menu>
          </>
        }
      />
      {shows.filters && <Filters columns={columns} view={view} onChange={changeView} />}
      {error && <ErrorBanner error={error} />}
      {!error && mode === 'chart' && (
        <Suspense fallback={<Loading />}>
          <Chart id={id} view={view} total={total} columns={columns} />
        </Suspense>
      )}
      {!error && mode === 'rows' && (
        <Grid
          {...{ id, view, total, columns, visibleRows, range }}
          label={title}
          showTypes={shows.types}
          sample={data?.rows ?? NO_ROWS}
          onRange={setRange}
          onSort={sortBy}
          onOpen={() => toggle('value')}
          onCopy={() => copy(range)}
          onRow={(cells) => {
            setRow(cells);
            onSelectRow?.(
              Object.fromEntries(
                schema.map(({ name }, i) => [name, cells[i] == null ? null : String(cells[i])]),
              ),
            );
          }}
        />
      )}
      {!error && total === 0 && (
        <p className="data-table-empty">
          {rowCount === 0 ? 'No rows.' : 'No row matches. Remove a filter, or search for less.'}
        </p>
      )}
      {mode === 'rows' && shows.value && focused && row && (
        <ValuePane column={focused} value={row[focused.index] ?? null} onClose={() => toggle('value')} />
      )}
    </div>
  );
}
