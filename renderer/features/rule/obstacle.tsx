import type { ReactNode } from 'react';
import { asHeadpondError, type Cell, located, requireBody } from '../../../engine/browser.ts';
import { Banner, Button, useSettled } from '../../ui/index.ts';
import { requestPreview, useAwaitsRequest } from './live.ts';

/** A banner that says why a rule is not checked and previewed, if it is not. */
export function useObstacle(cell: Cell, error: Error | undefined): ReactNode {
  const awaitsRequest = useAwaitsRequest(cell);
  const settled = useSettled(cell.text, 700);
  const failure =
    (settled === cell.text ? syntaxError(cell.text) : undefined) ??
    (error ? asHeadpondError(error) : undefined);

  if (awaitsRequest || failure?.code === 'limit') {
    return (
      <Banner
        tone="neutral"
        actions={<Button onPress={() => requestPreview(cell)}>Check and preview</Button>}
      >
        {failure?.message ?? 'This rule, or a view in its notebook, reaches a server.'} The rule is checked
        only when you ask.
      </Banner>
    );
  }
  if (!failure) return undefined;
  const line = failure.place?.line;
  return (
    <Banner tone="neutral" title="No preview yet.">
      {failure.message} {line !== undefined && <span className="muted">(line {line})</span>}
      <div className="muted">{failure.hint}</div>
    </Banner>
  );
}

function syntaxError(text: string) {
  try {
    requireBody(text);
    return undefined;
  } catch (error) {
    return located(asHeadpondError(error), text);
  }
}
