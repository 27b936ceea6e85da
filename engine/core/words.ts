/** A whole number, as `1,200`. toLocaleString would load ICU, which slows a command's start. */
export function figure(amount: number | bigint): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 row`, `1,200 rows`. */
export function count(amount: number | bigint, noun: string, plural = `${noun}s`): string {
  return `${figure(amount)} ${Number(amount) === 1 ? noun : plural}`;
}

/** A setting's value as Java reads a boolean. */
export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === 'true';
}

/** `a, b or c`. */
export function oneOf(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');
}

/** A format's name with its article: `a Hudi`, `an Iceberg`. */
export function an(name: string): string {
  return `${/^[aeiou]/i.test(name) ? 'an' : 'a'} ${name}`;
}

export function capitalized(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}
