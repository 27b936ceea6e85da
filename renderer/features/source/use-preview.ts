import { useQuery } from '@tanstack/react-query';
import { asHeadpondError, type Cell } from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { useLastKnown, useSettled } from '../../ui/index.ts';
import { notebookInput, useNotebook } from '../notebook/index.ts';

const TYPING_MILLIS = 100;
/** Half a statement is an error too, and should not be reported at every letter. */
const ERROR_MILLIS = 700;

/** What the cell's statements do. While they fail, `preview` stays as it last was. */
export function usePreview({ text }: Cell) {
  const { settings } = useNotebook();
  const asked = useSettled(text, TYPING_MILLIS);
  const { data, error } = useQuery({
    queryKey: ['source', settings, asked],
    queryFn: ({ signal }) => api.lab.source({ notebook: notebookInput(), text: asked }, { signal }),
    gcTime: 5000,
  });
  const hasPaused = useSettled(text, ERROR_MILLIS) === text && asked === text;
  return {
    preview: useLastKnown(data),
    isCurrent: data !== undefined && asked === text,
    error: error && hasPaused ? asHeadpondError(error) : undefined,
  };
}
