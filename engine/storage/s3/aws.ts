import {
  createCredentialChain,
  fromContainerMetadata,
  fromEnv,
  fromIni,
  fromInstanceMetadata,
  fromTokenFile,
} from '@aws-sdk/credential-providers';
import { loadSharedConfigFiles } from '@smithy/shared-ini-file-loader';
import type { Remote } from '../remote.ts';

/**
 * What every AWS client is built with. The SDK's own defaults ask instance metadata for credentials and for
 * a missing region, and wait for ever on a silent connection, so none of those is left to it.
 */
export async function awsConfig(remote: Remote) {
  const { env } = process;
  // The SDK is pinned to a release that supports Node 20, so its notice about later ones is only noise.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const profile = remote.profile ?? env.AWS_PROFILE;
  const { configFile } = await loadSharedConfigFiles();
  const region =
    remote.region ?? env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? configFile[profile ?? 'default']?.region;
  return {
    profile,
    region: region ?? 'us-east-1',
    credentials: remote.keys ? { ...remote.keys } : credentialChain(remote, profile, region),
    defaultsMode: 'standard' as const,
    maxAttempts: 6,
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
  };
}

function credentialChain(remote: Remote, profile: string | undefined, region: string | undefined) {
  const { env } = process;
  const clientConfig = { region: region ?? 'us-east-1' };
  const named = fromIni({ profile, clientConfig });
  // A profile that the user chose must not fall back to someone else's keys.
  if (remote.profile) return named;
  const inContainer = env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI ?? env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  return createCredentialChain(
    fromEnv(),
    named,
    ...(env.AWS_WEB_IDENTITY_TOKEN_FILE ? [fromTokenFile({ clientConfig })] : []),
    ...(inContainer ? [fromContainerMetadata()] : []),
    ...(remote.instanceMetadata ? [fromInstanceMetadata()] : []),
  );
}
