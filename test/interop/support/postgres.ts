import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { chown, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { run } from './install.ts';
import { freePort, untilUp } from './ports.ts';

const DEBIAN_FOLDER = '/usr/lib/postgresql';

/** A throw-away PostgreSQL on loopback with logical decoding on. Its user and database are `postgres`. */
export async function startPostgres() {
  const bin = install();
  const folder = await mkdtemp(path.join(tmpdir(), 'headpond-postgres-'));
  const options = { ...unprivilegedUser(), cwd: folder };
  if (options.uid) await chown(folder, options.uid, options.gid);
  const initFlags = ['--auth=trust', '--username=postgres', '--encoding=UTF8', '--locale=C', '--no-sync'];
  execFileSync(`${bin}/initdb`, [...initFlags, folder], options);

  const port = await freePort();
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    wal_level: 'logical',
    fsync: 'off',
    timezone: 'UTC',
  };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const server = spawn(`${bin}/postgres`, ['-D', folder, ...flags], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');

  /** Runs a script in psql, and gives what it printed, unaligned and without headers. */
  const sql = (script: string) =>
    execFileSync(
      `${bin}/psql`,
      ['-XqAt', '-v', 'ON_ERROR_STOP=1', '-h', '127.0.0.1', '-p', `${port}`, '-U', 'postgres'],
      {
        input: script,
        encoding: 'utf8',
        stdio: 'pipe',
        maxBuffer: 2 ** 29,
      },
    );
  await untilUp(() => sql('SELECT 1'));

  return {
    port,
    sql,
    async stop() {
      server.kill('SIGINT');
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}

function install() {
  const find = () =>
    (existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER) : [])
      .map((version) => `${DEBIAN_FOLDER}/${version}/bin`)
      .find((bin) => existsSync(`${bin}/postgres`));
  if (!find()) {
    if (process.getuid?.() !== 0)
      throw new Error('Install PostgreSQL first: sudo apt-get install postgresql');
    run('apt-get', 'update', '-qq');
    run('apt-get', 'install', '-y', '-qq', 'postgresql');
  }
  return find()!;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser(): any {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}
