import { Cloud, CloudUpload, Plus, Table2 } from 'lucide-react';
import type { Link } from '../../../engine/browser.ts';
import { type Feature, openPage, PageItem, SidebarItem } from '../../app/index.ts';
import { RemotePage } from './page.tsx';
import { isWatched, useRemotes, useStanding, wordsFor } from './queries.ts';
import { editRemote } from './remote-dialog.tsx';
import { pushDialog } from './transfer.tsx';
import { useFailure, Watching } from './watching.tsx';
import './remotes.css';

function Remotes() {
  const { remotes = [], links = [], databases = [] } = useRemotes() ?? {};
  const homeOf = ({ url }: Link) =>
    remotes.find((remote) => `${url}/`.startsWith(`${remote.url}/`))?.url ?? url.split('/', 3).join('/');
  return (
    <>
      {remotes.map(({ url }) => (
        <PageItem key={url} page="s3" argument={url} icon={Cloud}>
          {url.slice('s3://'.length)}
        </PageItem>
      ))}
      {links.map((link) => (
        <LinkItem key={link.table} link={link} home={homeOf(link)} isKept={isWatched(link, { databases })} />
      ))}
      <SidebarItem icon={Plus} isQuiet onPress={() => void editRemote()}>
        Add a remote…
      </SidebarItem>
    </>
  );
}

function LinkItem({ link, home, isKept }: { link: Link; home: string; isKept: boolean }) {
  const { standing } = useStanding(link);
  const failure = useFailure(link.table, isKept);
  // Only the remote's page keeps checking, so only it says that a table is up to date.
  const words = failure
    ? { label: 'push failed', tone: 'danger' }
    : standing && standing.state !== 'same' && wordsFor(standing);
  return (
    <SidebarItem
      icon={Table2}
      detail={
        words && (
          <span className="toned" data-tone={words.tone}>
            {words.label}
          </span>
        )
      }
      onPress={() => openPage('s3', home)}
    >
      {link.table.replace(/^default\./, '')}
    </SidebarItem>
  );
}

export const feature: Feature = {
  sections: [{ id: 's3', title: 'S3', order: 50, View: Remotes }],
  pages: [{ id: 's3', title: (url) => url, View: RemotePage }],
  tableActions: [{ title: 'Push to S3…', icon: CloudUpload, run: (table) => pushDialog(table) }],
  Background: Watching,
  commands: [{ title: 'Add a remote…', group: 'S3', icon: Cloud, run: () => editRemote() }],
};
