import { Plus, Radio, Workflow } from 'lucide-react';
import { useEffect } from 'react';
import { sum } from '../../../engine/browser.ts';
import type { Feature } from '../../app/feature.ts';
import { PageItem, SidebarItem, tablesChanged } from '../../app/index.ts';
import { beginActivity } from '../../app/status.ts';
import { Badge, count, IconButton, Menu, MenuItem } from '../../ui/index.ts';
import { newCapture } from '../capture/index.ts';
import { newPipeline, newTopic } from './dialogs.tsx';
import { PipelinePage } from './page.tsx';
import { useListing } from './queries.ts';
import { TopicPage } from './topic.tsx';
import './pipelines.css';

function Pipelines() {
  const listing = useListing();
  return (
    <>
      {listing?.pipelines.map(({ name, isRunning, hasFailed }) => (
        <PageItem
          key={name}
          page="pipeline"
          argument={name}
          icon={Workflow}
          detail={
            isRunning ? (
              <Badge tone="success">running</Badge>
            ) : (
              hasFailed && <Badge tone="danger">failed</Badge>
            )
          }
        >
          {name}
        </PageItem>
      ))}
      {listing?.topics.map((name) => (
        <PageItem key={`topic ${name}`} page="topic" argument={name} icon={Radio} detail="topic">
          {name}
        </PageItem>
      ))}
      {listing?.pipelines.length === 0 && (
        <SidebarItem icon={Plus} isQuiet onPress={() => void newPipeline(listing.topics[0])}>
          New pipeline
        </SidebarItem>
      )}
    </>
  );
}

function Add() {
  const listing = useListing();
  return (
    <Menu trigger={<IconButton size="small" icon={Plus} label="Add a pipeline or a topic" />}>
      <MenuItem onAction={() => void newPipeline(listing?.topics[0])}>New pipeline…</MenuItem>
      <MenuItem onAction={() => void newCapture()}>Capture from PostgreSQL…</MenuItem>
      <MenuItem onAction={() => void newTopic()}>New local topic…</MenuItem>
    </Menu>
  );
}

/** A pipeline in the background writes to tables that other views are showing. */
function FollowBatches() {
  const pipelines = useListing()?.pipelines ?? [];
  const batches = sum(pipelines, ({ batch }) => batch);
  const running = pipelines.filter(({ isRunning }) => isRunning).length;
  useEffect(() => {
    if (batches) tablesChanged();
  }, [batches]);
  useEffect(() => {
    if (running === 0) return undefined;
    const end = beginActivity(`Running ${count(running, 'pipeline')}`);
    return () => {
      end();
      tablesChanged();
    };
  }, [running]);
  return null;
}

export const feature: Feature = {
  sections: [{ id: 'pipelines', title: 'Pipelines', order: 40, View: Pipelines, Actions: Add }],
  pages: [
    { id: 'pipeline', title: (name) => name, View: PipelinePage },
    { id: 'topic', title: (name) => name, View: TopicPage },
  ],
  commands: [
    { title: 'New pipeline…', group: 'Pipelines', icon: Workflow, run: () => newPipeline() },
    { title: 'New local topic…', group: 'Pipelines', icon: Radio, run: newTopic },
  ],
  Background: FollowBatches,
};
