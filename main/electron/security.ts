import { protocol, session, shell, type WebContents } from 'electron';
import { readAsset, RENDERER_FOLDER, securityHeaders } from '../api/page.ts';

const SCHEME = 'headpond';
export const PAGE_URL = `${SCHEME}://app/`;

export function isOurs(url: string | undefined): boolean {
  return url?.startsWith(PAGE_URL) ?? false;
}

/** Before the app is ready. */
export function declareScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

/** Serves the renderer, which may ask for nothing but the clipboard. */
export function servePage(): void {
  protocol.handle(SCHEME, async ({ url }) => {
    const asset = isOurs(url) ? await readAsset(RENDERER_FOLDER, new URL(url).pathname.slice(1)) : undefined;
    if (!asset) return new Response('Not found.', { status: 404 });
    return new Response(asset.bytes, { headers: { ...securityHeaders(), 'Content-Type': asset.type } });
  });
  const isAllowed = (permission: string) => permission === 'clipboard-sanitized-write';
  session.defaultSession.setPermissionCheckHandler((_, permission) => isAllowed(permission));
  session.defaultSession.setPermissionRequestHandler((_, permission, answer) =>
    answer(isAllowed(permission)),
  );
}

/** Keeps a window on our page. Links to the web open in the user's browser, and other links nowhere. */
export function confine(contents: WebContents): void {
  const openOutside = (url: string) => {
    if (/^https?:\/\//.test(url)) shell.openExternal(url).catch(console.error);
  };
  contents.on('will-navigate', (event) => {
    // A reload counts as navigation.
    if (event.url.split('#')[0] === PAGE_URL) return;
    event.preventDefault();
    openOutside(event.url);
  });
  contents.setWindowOpenHandler(({ url }) => {
    openOutside(url);
    return { action: 'deny' };
  });
}
