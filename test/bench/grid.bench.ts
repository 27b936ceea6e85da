/** Scrolling the result grid in Chromium: a million rows against a thousand. Run `npm run build` first. */
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { chromium } from '@playwright/test';
import { DIST } from '../../build/paths.ts';
import config from '../e2e/playwright.config.ts';
import { startServe } from '../support/serve.ts';

const FRAMES = 240;
const workspace = await mkdtemp(`${tmpdir()}/headpond-bench-`);
await mkdir(`${workspace}/notebooks`);
const server = await startServe(`${DIST}/headpond.cjs`, workspace);
const browser = await chromium.launch(config.use.launchOptions);

/** Milliseconds for a frame of steady scrolling, and from a jump until its rows show. */
async function measure(rows: number) {
  const query = `SELECT id, md5(string(id)) AS hash, id * 0.25 AS amount, array(id, 1) AS list FROM range(${rows})`;
  await writeFile(`${workspace}/notebooks/${rows}.md`, `\`\`\`sql\n${query}\n\`\`\`\n`);
  const page = await browser.newPage({ viewport: config.use.viewport });
  await page.goto(`${server.url}#/notebook/${rows}`);
  await page.getByRole('button', { name: 'Run', exact: true }).click();
  await page.getByRole('gridcell', { name: '0.25' }).waitFor();
  const times = await page.getByRole('grid').evaluate(async (grid, frames) => {
    let start = performance.now();
    for (let i = 0; i < frames; i++) {
      const isLeftToBrowser = grid.dispatchEvent(new WheelEvent('wheel', { deltaY: 84, cancelable: true }));
      if (isLeftToBrowser) grid.scrollTop += 84;
      await new Promise(requestAnimationFrame);
    }
    const frame = (performance.now() - start) / frames;
    start = performance.now();
    grid.scrollTop = grid.scrollHeight;
    const last = `[aria-rowindex="${grid.getAttribute('aria-rowcount')}"] .mono`;
    while (!grid.querySelector(last)) await new Promise(requestAnimationFrame);
    return { frame, jump: performance.now() - start };
  }, FRAMES);
  await page.close();
  return times;
}

try {
  const [small, large] = [await measure(1000), await measure(1_000_000)];
  const line = (what: string, a: number, b: number) =>
    console.log(
      `${what}: ${(b / a).toFixed(2)}x (${b.toFixed(1)} ms for a million rows, ${a.toFixed(1)} ms for a thousand)`,
    );
  line('A frame of scrolling', small.frame, large.frame);
  line('A jump to the last row', small.jump, large.jump);
} finally {
  await browser.close();
  await server.stop();
  await rm(workspace, { recursive: true, force: true });
}
