import { readFileSync } from 'node:fs';
import type { ConnectionOptions as TlsOptions } from 'node:tls';
import { HeadpondError, unsupported } from '../../core/errors.ts';
import { withSecrets } from '../../core/secret-references.ts';
import type { Options } from '../../intake/options.ts';

export interface Connection {
  readonly servers: string;
  readonly tls?: TlsOptions;
  readonly sasl?: {
    readonly mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512';
    readonly username: string;
    readonly password: string;
  };
}

export { withSecrets };

/** Kafka's own client settings, each after `kafka.`. */
export function readConnection(options: Options): Connection {
  const setting = (name: string) => withSecrets(options.text(`kafka.${name}`));
  const servers = withSecrets(options.text('bootstrapServers', 'kafka.bootstrap.servers'));
  if (!servers) {
    throw new HeadpondError('invalid', 'The Kafka source has no bootstrapServers.', {
      hint: "Pass bootstrapServers => 'localhost:9092', or 'local' for a topic in this workspace.",
    });
  }
  if (servers.includes('@')) {
    throw new HeadpondError('invalid', 'bootstrapServers cannot hold a login.', {
      hint: 'Give it in kafka.sasl.username and kafka.sasl.password.',
    });
  }
  const protocol = options.choice('kafka.security.protocol', [
    'PLAINTEXT',
    'SSL',
    'SASL_PLAINTEXT',
    'SASL_SSL',
  ]);
  options.choice('kafka.isolation.level', ['read_committed']);
  // Offsets are kept with the table, so there is no consumer group.
  for (const unused of ['group.id', 'client.id']) setting(unused);
  const tls = readTls(setting);
  const sasl = readSasl(options, setting, protocol?.startsWith('SASL') ?? false);
  return { servers, tls: protocol?.endsWith('SSL') ? tls : undefined, sasl };
}

function readSasl(
  options: Options,
  setting: (name: string) => string | undefined,
  isUsed: boolean,
): Connection['sasl'] {
  const mechanism =
    options.choice('kafka.sasl.mechanism', ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']) ?? 'PLAIN';
  const jaas = setting('sasl.jaas.config') ?? '';
  const [username, password] = ['username', 'password'].map((name) => {
    const quoted = new RegExp(String.raw`\b${name}\s*=\s*(["'])((?:\\.|(?!\1).)*)\1`).exec(jaas)?.[2];
    return setting(`sasl.${name}`) ?? quoted?.replace(/\\(.)/g, '$1');
  });
  if (!isUsed) return undefined;
  if (username !== undefined && password !== undefined) return { mechanism, username, password };
  throw new HeadpondError('invalid', 'SASL needs a user and a password.', {
    hint: 'Set kafka.sasl.jaas.config, or kafka.sasl.username and kafka.sasl.password.',
  });
}

function readTls(setting: (name: string) => string | undefined): TlsOptions {
  const store = (name: string) => {
    const [file, type] = [setting(`ssl.${name}.location`), setting(`ssl.${name}.type`)];
    const content = file === undefined ? undefined : readFileSync(file, 'utf8');
    if (content === undefined || content.includes('-----BEGIN')) return content;
    throw unsupported(`A ${type ?? 'JKS or PKCS12'} ${name}`, { hint: 'Export it as PEM.' });
  };
  const [keystore, truststore] = [store('keystore'), store('truststore')];
  const skipsHostCheck = setting('ssl.endpoint.identification.algorithm') === '';
  return {
    ca: setting('ssl.truststore.certificates') ?? truststore,
    cert: setting('ssl.keystore.certificate.chain') ?? keystore,
    key: setting('ssl.keystore.key') ?? keystore,
    passphrase: setting('ssl.key.password'),
    ...(skipsHostCheck && { checkServerIdentity: () => undefined }),
  };
}
