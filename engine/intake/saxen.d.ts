/** The package has no types. These are the parts of it that we use. */
declare module 'saxen' {
  export class Parser {
    on(
      event: 'openTag',
      listener: (
        name: string,
        attributes: () => Record<string, string>,
        decode: (text: string) => string,
      ) => void,
    ): void;
    on(event: 'text', listener: (text: string) => void): void;
    parse(xml: string): void;
  }
}
