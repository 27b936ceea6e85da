import type { Page } from '@playwright/test';
import { fromFrame, toFrame } from '../../../main/api/frames.ts';
import { cellOf, fence, openNotebook } from '../notebooks.ts';
import { controlsOf, test } from './camera.ts';

const RULE = 'APPLY CHANGES INTO orders USING delta FROM log KEYS (id)\nSEQUENCE BY position';

/** Lays the returned object over what the host says of a topic, to reach screens that need a broker or a bug. */
async function overlayTopics(page: Page) {
  const overlay = {};
  await page.routeWebSocket(/\/api$/, (socket) =>
    socket.connectToServer().onMessage((frame) => {
      const reply = fromFrame(frame as Buffer) as { value?: { servers?: string } };
      if (reply.value?.servers) Object.assign(reply.value, overlay);
      socket.send(Buffer.from(toFrame(reply)));
    }),
  );
  return overlay;
}

test('screens that are seldom seen', async ({ page, headpond, shoot }) => {
  const { main, dialog, press, choose, escape, see } = controlsOf(page);
  const overlay = await overlayTopics(page);
  // The crash below is on purpose.
  await page.addInitScript(() => void (window.reportError = () => undefined));
  await headpond.command('sql', '-e', `CREATE RULE orders AS ${RULE}`);
  await openNotebook(
    page,
    headpond,
    fence('events log', '| id INT | position INT | status |\n| 1 | 8 | new |\n| 1 | 9 | paid |'),
    fence('sql', RULE),
  );
  await press('Cell menu', cellOf(page, 'Events'));
  await choose('Rename');
  await dialog.getByRole('textbox').fill('my log');
  await press('Rename');
  await see('Use letters');
  await shoot('cell-rename');
  await escape();
  await press('Cell menu', cellOf(page, 'Rule'));
  await choose('Save as a named rule');
  await press('Save');
  await see('Replace the rule');
  await shoot('rule-replace');
  await press('Cancel', dialog.filter({ hasText: 'Replace the rule' }));
  await see('Choose another name.');
  await press('Cancel');
  await press('Compare…');
  await dialog.getByLabel('This rule with another sequence').fill('postion');
  await press('Compare', dialog);
  await dialog.getByRole('tab', { name: /postion/ }).click({ timeout: 60_000 });
  await shoot('compare-failed');
  await press('Done');

  await page.goto(`${headpond.url}#/table/default.gone`);
  await see('There is no table');
  await shoot('no-such-table');
  await page.goto(`${headpond.url}#/pipeline/gone`);
  await see('There is no pipeline');
  await shoot('no-such-pipeline');

  await press('New pipeline');
  await press('Create');
  await press('payments topic');
  await press('Delete topic');
  await shoot('topic-delete');
  await escape();
  Object.assign(overlay, { servers: 'localhost:9092' });
  await page.reload();
  await press('Send', main);
  await see('Send to Kafka?');
  await shoot('topic-send-to-kafka');
  await escape();
  Object.assign(overlay, { partitions: undefined });
  await page.reload();
  await see('could not be shown');
  await shoot('crash');
});
