/** `1 row`, `1,200 rows`. */
export function count(amount: number | bigint, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString('en-US')} ${Number(amount) === 1 ? noun : plural}`;
}

/** A setting's value as Java reads a boolean. */
export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === 'true';
}
