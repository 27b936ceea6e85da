/** The page's only ways to the main process and back. */
export const CHANNELS = {
  request: 'headpond:request',
  reply: 'headpond:reply',
  listening: 'headpond:listening',
  command: 'headpond:command',
} as const;
