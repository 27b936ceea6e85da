/** `1 row`, `1,200 rows`. */
export function count(amount: number | bigint, noun: string, plural = `${noun}s`): string {
  // toLocaleString would load ICU, which slows a command's start.
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} ${Number(amount) === 1 ? noun : plural}`;
}

/** A setting's value as Java reads a boolean. */
export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === 'true';
}
