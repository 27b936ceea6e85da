import { attempt, HeadpondError } from './errors.ts';

/** As in Spark, CLUSTER BY travels as a table property: a JSON array of columns' paths. */
export const CLUSTER_BY = 'clusteringColumns';

export function parseClusterBy(json: string): string[][] {
  const isPath = (path: unknown) =>
    Array.isArray(path) && path.length > 0 && path.every((name) => typeof name === 'string');
  const paths = attempt((): unknown => JSON.parse(json));
  if (Array.isArray(paths) && paths.every(isPath)) return paths as string[][];
  throw new HeadpondError('invalid', `${CLUSTER_BY} cannot be '${json}'.`, {
    hint: 'Write CLUSTER BY (a, b).',
  });
}
