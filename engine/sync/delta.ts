import { COMMIT_TIMES } from '../formats/delta/log/recorded-times.ts';
import type { Layout } from './inventory.ts';

const COMMIT = /^_delta_log\/(\d{20})\.json$/;
const CHECKPOINT = /^_delta_log\/(\d{20})\.checkpoint\./;
const LAST_CHECKPOINT = '_delta_log/_last_checkpoint';

export const deltaLayout: Layout = {
  name: 'delta',
  logFolder: '_delta_log',
  bookkeeping: /^_delta_log\/_/,

  inventory(paths) {
    const inLog = (path: string) => /^_delta_log\/[^/]+$/.test(path);
    const commits = paths.flatMap((path) => {
      const version = COMMIT.exec(path)?.[1];
      return version ? [{ version, label: `version ${Number(version)}`, path }] : [];
    });
    // A log that has been cleaned up starts from a checkpoint, which must then be there before its commits.
    const first = commits[0]?.version ?? '';
    const start =
      Number(first) > 0
        ? paths.map((path) => CHECKPOINT.exec(path)?.[1]).find((v) => v && v >= first)
        : undefined;
    const isStart = (path: string) => start !== undefined && CHECKPOINT.exec(path)?.[1] === start;
    const others = paths.filter(
      (path) => inLog(path) && !COMMIT.test(path) && path !== LAST_CHECKPOINT && path !== COMMIT_TIMES,
    );
    return {
      data: [...paths.filter((path) => !inLog(path)), ...others.filter(isStart)],
      commits,
      companions: [others.filter((path) => !isStart(path))],
      pointers: paths.filter((path) => path === LAST_CHECKPOINT),
    };
  },
};
