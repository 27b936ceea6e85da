import { useState } from 'react';
import { openPage, tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Checkbox, Dialog, Segmented, Select, showDialog, TextField } from '../../ui/index.ts';
import type { Listed } from './queries.ts';

type Saved = Listed['remotes'][number];

const SIGN_INS = [
  { id: 'environment', label: 'Environment' },
  { id: 'profile', label: 'Profile or SSO' },
  { id: 'keys', label: 'Access keys' },
] as const;

const ENCRYPTIONS = [
  { id: 'default', label: 'The bucket’s default' },
  { id: 'AES256', label: 'SSE-S3' },
  { id: 'aws:kms', label: 'SSE-KMS' },
  { id: 'aws:kms:dsse', label: 'DSSE-KMS' },
] as const;

export function editRemote(remote?: Saved) {
  return showDialog((close) => <RemoteDialog remote={remote} close={close} />);
}

function RemoteDialog({ remote, close }: { remote: Saved | undefined; close: () => void }) {
  const [texts, setTexts] = useState({
    url: remote?.url ?? 's3://',
    endpoint: remote?.endpoint ?? '',
    region: remote?.region ?? '',
    profile: remote?.profile ?? '',
    sseKmsKeyId: remote?.sseKmsKeyId ?? '',
    accessKeyId: '',
    secretAccessKey: '',
    sessionToken: '',
  });
  const [signIn, setSignIn] = useState<(typeof SIGN_INS)[number]['id']>(
    remote?.hasKeys ? 'keys' : remote?.profile ? 'profile' : 'environment',
  );
  const [instanceMetadata, setInstanceMetadata] = useState(remote?.instanceMetadata ?? false);
  const [sse, setSse] = useState<(typeof ENCRYPTIONS)[number]['id']>(
    remote?.sse ?? (remote?.sseKmsKeyId ? 'aws:kms' : 'default'),
  );
  const takesKey = sse.startsWith('aws:kms');
  const bind = (name: keyof typeof texts) => ({
    value: texts[name],
    onChange: (value: string) => setTexts({ ...texts, [name]: value }),
  });
  const given = (name: keyof typeof texts) => texts[name].trim() || undefined;
  const [accessKeyId, secretAccessKey] = [given('accessKeyId'), given('secretAccessKey')];
  const keys =
    accessKeyId && secretAccessKey
      ? { accessKeyId, secretAccessKey, sessionToken: given('sessionToken') }
      : undefined;
  const isComplete =
    /^s3[an]?:\/\/[^/]/.test(texts.url.trim()) &&
    { environment: true, profile: !!given('profile'), keys: !!keys }[signIn];

  async function save(): Promise<void> {
    const url = await api.remotes.save({
      url: texts.url,
      endpoint: given('endpoint'),
      region: given('region'),
      sse: sse === 'default' ? undefined : sse,
      sseKmsKeyId: takesKey ? given('sseKmsKeyId') : undefined,
      ...{ environment: { instanceMetadata }, profile: { profile: given('profile') }, keys: { keys } }[
        signIn
      ],
    });
    tablesChanged();
    openPage('s3', url);
    close();
  }

  return (
    <Dialog
      title={remote ? 'Edit the remote' : 'Add a remote'}
      onClose={close}
      onSubmit={() => isComplete && save()}
      action="Save"
      isDisabled={!isComplete}
    >
      <TextField label="Bucket or folder" mono autoFocus={!remote} isReadOnly={!!remote} {...bind('url')} />
      <div className="remote-pair">
        <TextField label="Endpoint" mono placeholder="Amazon S3" {...bind('endpoint')} />
        <TextField label="Region" mono placeholder="From the environment" {...bind('region')} />
      </div>
      <div className="remote-pair">
        <Select label="Encryption" options={ENCRYPTIONS} value={sse} onChange={setSse} />
        {takesKey && (
          <TextField label="KMS key" mono placeholder="The default key" {...bind('sseKmsKeyId')} />
        )}
      </div>
      <div className="row">
        <span className="field-label">Sign in with</span>
        <Segmented label="Credentials" options={SIGN_INS} value={signIn} onChange={setSignIn} />
      </div>
      {signIn === 'environment' && (
        <>
          <p className="muted">Uses the AWS_* variables, and then your default profile.</p>
          <Checkbox isSelected={instanceMetadata} onChange={setInstanceMetadata}>
            Also ask EC2's instance metadata
          </Checkbox>
        </>
      )}
      {signIn === 'profile' && (
        <TextField
          label="Profile"
          mono
          description="For SSO, run aws sso login first."
          {...bind('profile')}
        />
      )}
      {signIn === 'keys' && (
        <>
          <div className="remote-pair">
            <TextField label="Access key ID" mono {...bind('accessKeyId')} />
            <TextField label="Secret access key" type="password" {...bind('secretAccessKey')} />
          </div>
          <TextField
            label="Session token, if any"
            type="password"
            description="Keys are never saved. They last until Headpond closes."
            {...bind('sessionToken')}
          />
        </>
      )}
    </Dialog>
  );
}
