import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { CACHE, run } from './install.ts';
import { freePort } from './ports.ts';

const JARS = path.join(CACHE, 'kafka');
const SMALL_JVM = ['-Xmx512m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', `${JARS}/*`];

async function install() {
  const pom = `${import.meta.dirname}/kafka-pom.xml`;
  const [wanted, stamp] = [await readFile(pom, 'utf8'), `${JARS}/pom.xml`];
  if (existsSync(stamp) && (await readFile(stamp, 'utf8')) === wanted) return;
  await rm(JARS, { recursive: true, force: true });
  run('mvn', '-q', '-B', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${JARS}`);
  await writeFile(stamp, wanted);
}

async function properties(file: string, settings: object) {
  await writeFile(
    file,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
  );
  return file;
}

/** A line for `Kafka.produce`. With no partition, the key's hash decides. */
export function send(
  producer: string,
  topic: string,
  key: string | null,
  value: string | Buffer | null,
  partition?: number,
) {
  const word = (bytes: string | Buffer | null) =>
    bytes === null ? '-' : Buffer.from(bytes).toString('base64');
  return `send ${producer} ${topic} ${partition ?? '-'} ${word(key)} ${word(value)}`;
}

export type Kafka = Awaited<ReturnType<typeof startKafka>>;

/** A throw-away broker on loopback. `secure` takes TLS, with the user `app` and the password `secret`. */
export async function startKafka() {
  await install();
  const folder = await mkdtemp(path.join(tmpdir(), 'headpond-kafka-'));
  const [plain, secure, controller] = [await freePort(), await freePort(), await freePort()].map(
    (port) => `127.0.0.1:${port}`,
  );
  const [certificate, key] = [`${folder}/certificate.pem`, `${folder}/key.pem`];
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', certificate, ...subject],
    { stdio: 'ignore' },
  );
  await writeFile(`${folder}/keystore.pem`, [await readFile(key), await readFile(certificate)]);

  const security = 'org.apache.kafka.common.security';
  const settings = await properties(`${folder}/server.properties`, {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@${controller}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://${plain},SASL_SSL://${secure},CONTROLLER://${controller}`,
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT',
    'log.dirs': `${folder}/logs`,
    'log.cleaner.enable': false,
    'offsets.topic.replication.factor': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': `${folder}/keystore.pem`,
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `${security}.plain.PlainLoginModule required user_app="secret";`,
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': `${security}.scram.ScramLoginModule required;`,
  });
  const format = [
    'format',
    '-t',
    'aGVhZHBvbmQtaW50ZXJvcA',
    '-c',
    settings,
    '--add-scram',
    'SCRAM-SHA-512=[name=app,password=secret]',
  ];
  execFileSync('java', [...SMALL_JVM, 'kafka.tools.StorageTool', ...format], { stdio: 'pipe' });

  const children: ChildProcess[] = [];
  function java(...args: string[]) {
    const child = spawn('java', [...SMALL_JVM, ...args], { cwd: folder });
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    children.push(child);
    return Object.assign(child, { log: () => log });
  }
  java('kafka.Kafka', settings).stdout.resume();
  const client = java(`${import.meta.dirname}/Produce.java`, plain);
  const answers = createInterface({ input: client.stdout })[Symbol.asyncIterator]();

  return {
    servers: plain,
    secure,
    certificate,
    /** Runs the commands of Produce.java, and waits until they have taken effect. */
    async produce(lines: readonly string[]) {
      client.stdin.write(`${[...lines, 'done'].join('\n')}\n`);
      if ((await answers.next()).done) throw new Error(client.log());
    },
    /** Kafka Connect with one connector, writing JSON. */
    async connect(connector: object) {
      const json = 'org.apache.kafka.connect.json.JsonConverter';
      const worker = await properties(`${folder}/worker.properties`, {
        'bootstrap.servers': plain,
        listeners: `http://127.0.0.1:${await freePort()}`,
        'key.converter': json,
        'value.converter': json,
        'offset.storage.file.filename': `${folder}/offsets`,
        'plugin.discovery': 'service_load',
      });
      const own = await properties(`${folder}/connector.properties`, connector);
      java('org.apache.kafka.connect.cli.ConnectStandalone', worker, own).stdout.resume();
    },
    async stop() {
      const running = children.filter((child) => child.exitCode === null);
      await Promise.all(running.map((child) => (child.kill('SIGKILL'), once(child, 'exit'))));
      await rm(folder, { recursive: true, force: true });
    },
  };
}
