import { expect, test } from './fixtures.ts';

test('the workbench loads nothing from elsewhere, and only with its token', async ({ page, headpond }) => {
  const requested: string[] = [];
  page.on('request', (request) => requested.push(request.url()));
  const connected = page.waitForEvent('websocket').then((socket) => socket.waitForEvent('framereceived'));
  await page.goto(headpond.url);
  await connected;
  await expect(page.getByText('Headpond').first()).toBeVisible();
  expect(requested.filter((url) => !url.startsWith(headpond.url))).toEqual([]);

  const refused = await page.goto(new URL(headpond.url).origin);
  expect(refused?.status()).toBe(403);
});
