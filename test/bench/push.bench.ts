/** A first push beside rclone's copy of the same files to the same MinIO, both as whole commands. */
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { DIST } from '../../build/paths.ts';
import { installMinio, startMinio } from '../interop/support/minio.ts';

const ROUNDS = 3;
const TABLES = {
  'few large files': { rows: 12_000_000, partitions: 8 },
  'many small files': { rows: 1_200_000, partitions: 1200 },
};

const minio = await startMinio();
const folder = await mkdtemp(path.join(tmpdir(), 'headpond-bench-'));
const { endpoint, region } = minio.remote;
const env = { ...minio.env, HOME: folder, HEADPOND_WORKSPACE: folder };

async function timed(command: string, ...args: string[]) {
  const start = performance.now();
  const { stderr } = await promisify(execFile)(command, args, { env });
  return { seconds: (performance.now() - start) / 1000, said: stderr.trim().split('\n').at(-1) };
}
const headpond = (...args: string[]) => timed(process.execPath, path.join(DIST, 'headpond.cjs'), ...args);
const rclone = (from: string, url: string) =>
  timed(
    `${installMinio()}/rclone`,
    'copy',
    from,
    url.replace('s3://', ':s3:'),
    '--transfers=16',
    '--s3-provider=Minio',
    '--s3-env-auth',
    `--s3-endpoint=${endpoint}`,
    `--s3-region=${region}`,
  );
const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];

try {
  for (const [name, { rows, partitions }] of Object.entries(TABLES)) {
    const table = `${folder}/t${partitions}`;
    await headpond(
      'sql',
      '-e',
      `CREATE TABLE delta.\`${table}\` USING delta PARTITIONED BY (part)
      AS SELECT id, md5(CAST(id AS STRING)) AS payload, id % ${partitions} AS part FROM range(${rows})`,
    );
    const [ours, theirs]: number[][] = [[], []];
    let [url, first] = ['', ''];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push((await rclone(table, `${await minio.newBucket()}/t`)).seconds);
      const { seconds, said } = await headpond('push', table, (url = `${await minio.newBucket()}/t`));
      ours.push(seconds);
      first = /\((.*)\)/.exec(said!)![1];
    }
    const again = await headpond('push', table, url);
    console.log(
      `${name} (${first}): push ${median(ours).toFixed(2)} s, rclone ${median(theirs).toFixed(2)} s, ratio ${(median(ours) / median(theirs)).toFixed(2)}`,
    );
    console.log(`  second push, ${again.seconds.toFixed(2)} s: ${again.said}`);
  }
} finally {
  await minio.stop();
  await rm(folder, { recursive: true, force: true });
}
