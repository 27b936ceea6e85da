import { HeadpondError } from '../../engine/core/errors.ts';

/** Something made on first use and closed with its scope. Define each once, at a module's top level. */
export interface Resource<T, Context> {
  open(context: Context): T;
  close?(value: Awaited<T>): unknown;
}

/** The state of one connection, or of the whole host. */
export class Scope<Context> {
  readonly #context: Context;
  readonly #values = new Map<Resource<unknown, Context>, unknown>();
  #closed = false;

  constructor(context: Context) {
    this.#context = context;
  }

  use<T>(resource: Resource<T, Context>): T {
    if (this.#closed) throw new HeadpondError('cancelled', 'The connection has closed.');
    if (!this.#values.has(resource)) this.#values.set(resource, resource.open(this.#context));
    return this.#values.get(resource) as T;
  }

  /** Closes the newest first. One that fails is logged, and does not keep the others open. */
  async close(): Promise<void> {
    this.#closed = true;
    const values = [...this.#values].reverse();
    this.#values.clear();
    for (const [resource, value] of values) {
      try {
        await resource.close?.(await value);
      } catch (error) {
        console.error(error);
      }
    }
  }
}
