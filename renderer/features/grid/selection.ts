/** Row -1 is the headings. `column` counts the columns that are shown. */
export interface Position {
  readonly row: number;
  readonly column: number;
}

export interface Range {
  readonly anchor: Position;
  readonly focus: Position;
}

export function boundsOf({ anchor, focus }: Range) {
  return {
    top: Math.max(0, Math.min(anchor.row, focus.row)),
    bottom: Math.max(anchor.row, focus.row),
    left: Math.min(anchor.column, focus.column),
    right: Math.max(anchor.column, focus.column),
  };
}

/** Where a key takes the focus, or undefined for a key that does not move it. */
export function moved(
  { row, column }: Position,
  key: string,
  toEnd: boolean,
  size: { rows: number; columns: number; page: number },
): Position | undefined {
  const step = toEnd ? Infinity : 1;
  const steps: Record<string, readonly [number, number]> = {
    ArrowUp: [toEnd ? -row : -1, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-Math.min(row, size.page), 0],
    PageDown: [size.page, 0],
    Home: toEnd ? [-row, 0] : [0, -Infinity],
    End: toEnd ? [Infinity, 0] : [0, Infinity],
  };
  const [down, right] = steps[key] ?? [];
  if (down === undefined || right === undefined) return undefined;
  return {
    row: Math.max(-1, Math.min(size.rows - 1, row + down)),
    column: Math.max(0, Math.min(size.columns - 1, column + right)),
  };
}
