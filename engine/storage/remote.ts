import { HeadpondError, unsupported } from '../core/errors.ts';

export const ENCRYPTIONS = ['AES256', 'aws:kms', 'aws:kms:dsse'] as const;
export type Encryption = (typeof ENCRYPTIONS)[number];

/** How to reach a bucket. What is left out comes from the standard `AWS_*` variables and files. */
export interface Remote {
  readonly endpoint?: string;
  /** The default is AWS_ENDPOINT_URL_GLUE, or AWS. */
  readonly glueEndpoint?: string;
  readonly region?: string;
  readonly profile?: string;
  /** Never stored or logged. */
  readonly keys?: {
    readonly accessKeyId: string;
    readonly secretAccessKey: string;
    readonly sessionToken?: string;
  };
  /** Whether EC2's instance metadata may be asked for credentials. */
  readonly instanceMetadata?: boolean;
  /** The server-side encryption that each write asks for. Without it the bucket's default applies. */
  readonly sse?: Encryption;
  /** Implies `aws:kms`. */
  readonly sseKmsKeyId?: string;
}

/** Undefined for AWS itself. */
export function endpointOf({ endpoint }: Remote): string | undefined {
  return endpoint ?? process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL;
}

/** A remote that names either setting takes neither from the environment. */
export function encryptionOf(remote: Remote): { algorithm: Encryption; keyId?: string } | undefined {
  const { AWS_SERVER_SIDE_ENCRYPTION, AWS_SSE_KMS_KEY_ID } = process.env;
  const [named, keyId] =
    (remote.sse ?? remote.sseKmsKeyId)
      ? [remote.sse, remote.sseKmsKeyId]
      : [AWS_SERVER_SIDE_ENCRYPTION || undefined, AWS_SSE_KMS_KEY_ID || undefined];
  if (!named && !keyId) return undefined;
  const algorithm = ENCRYPTIONS.find((known) => known === (named ?? 'aws:kms'));
  if (!algorithm)
    throw unsupported(`The server-side encryption ${named}`, {
      hint: `Use one of ${ENCRYPTIONS.join(', ')}.`,
    });
  if (algorithm === 'AES256' && keyId)
    throw new HeadpondError('invalid', 'A KMS key cannot go with AES256.', { hint: 'Use aws:kms.' });
  return { algorithm, keyId };
}

export const S3_SCHEMES = ['s3a', 's3'] as const;

export interface HiveAddress {
  readonly kind: 'hive';
  /** `thrift://host:9083`, or several of them with commas between, to be tried in turn. */
  readonly uri: string;
  /** How its readers spell S3. Hadoop knows only `s3a`, and EMR prefers `s3`. */
  readonly scheme?: (typeof S3_SCHEMES)[number];
}

/** Glue is reached with the credentials and the region of the saved remote nearest to `remote`. */
export type CatalogAddress = HiveAddress | { readonly kind: 'glue'; readonly remote?: string };
