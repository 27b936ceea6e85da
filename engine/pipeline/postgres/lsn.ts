/** A position in PostgreSQL's log, in bytes. A number holds the first nine petabytes exactly. */
export type Lsn = number;

/** PostgreSQL counts time from 2000. */
export const EPOCH_MICROS = 946_684_800_000_000;

const HALF = 2 ** 32;

export function parseLsn(text: string): Lsn {
  const [high = '', low = ''] = text.split('/');
  return parseInt(high, 16) * HALF + parseInt(low, 16);
}

/** As PostgreSQL prints it: `16/B374D848`. */
export function lsnText(lsn: Lsn): string {
  return `${Math.floor(lsn / HALF).toString(16)}/${(lsn % HALF).toString(16)}`.toUpperCase();
}

export function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * HALF + bytes.readUInt32BE(at + 4);
}

export function writeInt64(bytes: Buffer, at: number, value: number): void {
  bytes.writeInt32BE(Math.floor(value / HALF), at);
  bytes.writeUInt32BE(value >>> 0, at + 4);
}
