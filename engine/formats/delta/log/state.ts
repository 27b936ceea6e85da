import { HeadpondError } from '../../../core/errors.ts';
import { decodePath } from '../files/paths.ts';
import {
  type Action,
  type Add,
  type DomainMetadata,
  type FileAction,
  type Metadata,
  type Protocol,
  type Remove,
  type Txn,
  vectorId,
} from './actions.ts';

/** What replaying the log up to one version gives. It never changes. */
export interface TableState {
  readonly location: string;
  readonly version: number;
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  /** Live files and removed ones, by `fileId`. Ask `DeltaLog.removedFiles` for the latter, which may be unread. */
  readonly files: ReadonlyMap<string, Add>;
  readonly removed: ReadonlyMap<string, Remove> | undefined;
  readonly transactions: ReadonlyMap<string, Txn>;
  readonly domains: ReadonlyMap<string, DomainMetadata>;
}

/** Writers escape paths differently, and spell a local one with or without its scheme. */
export function fileId({ path, deletionVector }: FileAction): string {
  const id = decodePath(path).replace(/^file:\/+/, '/');
  return deletionVector ? `${id}#${vectorId(deletionVector)}` : id;
}

/** Builds a later state from an earlier one, which it leaves alone. */
export class Replay {
  readonly #location: string;
  #protocol: Protocol | undefined;
  #metadata: Metadata | undefined;
  readonly #files: Map<string, Add>;
  #removed: Map<string, Remove> | undefined;
  readonly #transactions: Map<string, Txn>;
  readonly #domains: Map<string, DomainMetadata>;

  constructor(location: string, from?: TableState) {
    this.#location = location;
    this.#protocol = from?.protocol;
    this.#metadata = from?.metadata;
    this.#files = new Map(from?.files);
    this.#removed = from && !from.removed ? undefined : new Map(from?.removed);
    this.#transactions = new Map(from?.transactions);
    this.#domains = new Map(from?.domains);
  }

  /** For a replay that will not be given every `remove`. */
  withoutRemoved(): this {
    this.#removed = undefined;
    return this;
  }

  apply(actions: readonly Action[]): this {
    for (const { protocol, metaData, add, remove, txn, domainMetadata } of actions) {
      this.#protocol = protocol ?? this.#protocol;
      this.#metadata = metaData ?? this.#metadata;
      if (add) move(add, this.#removed, this.#files);
      if (remove) move(remove, this.#files, this.#removed);
      if (txn) this.#transactions.set(txn.appId, txn);
      if (domainMetadata?.removed) this.#domains.delete(domainMetadata.domain);
      else if (domainMetadata) this.#domains.set(domainMetadata.domain, domainMetadata);
    }
    return this;
  }

  finish(version: number): TableState {
    if (!this.#protocol || !this.#metadata) {
      const missing = this.#protocol ? 'metadata (no metaData action)' : 'protocol action';
      throw new HeadpondError(
        'corrupt',
        `The log of ${this.#location} has no ${missing} up to version ${version}.`,
        {
          hint: 'Copy the _delta_log folder back from a backup.',
        },
      );
    }
    return {
      location: this.#location,
      version,
      protocol: this.#protocol,
      metadata: this.#metadata,
      files: this.#files,
      removed: this.#removed,
      transactions: this.#transactions,
      domains: this.#domains,
    };
  }
}

function move<T extends FileAction>(file: T, from?: Map<string, unknown>, to?: Map<string, T>): void {
  const id = fileId(file);
  from?.delete(id);
  to?.set(id, file);
}
