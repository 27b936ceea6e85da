export interface Message {
  readonly partition: number;
  readonly offset: number;
  /** Epoch milliseconds. */
  readonly timestamp: number;
  readonly key: Buffer | null;
  /** Null for a tombstone. */
  readonly value: Buffer | null;
}

export interface NewMessage {
  readonly key: string | null;
  readonly value: string | null;
  /** By default, the key's hash decides. */
  readonly partition?: number;
}

/** From `start` up to, but not including, `end`. */
export interface OffsetRange {
  readonly start: number;
  readonly end: number;
}

export interface TopicState {
  /** Changes when a topic is deleted and made again. */
  readonly id: string;
  /** By partition. Each ends before its first open transaction. */
  readonly partitions: readonly OffsetRange[];
}

/** A Kafka topic, or a local one. */
export interface Topic {
  readonly name: string;
  /** The brokers, or `local`. */
  readonly servers: string;
  describe(): Promise<TopicState>;
  /** By partition, the first offset at or after a time. */
  offsetsAt(epochMillis: number): Promise<number[]>;
  /** The committed messages in a range, a few thousand at a time. Offsets may have gaps. */
  read(partition: number, range: OffsetRange): AsyncIterable<readonly Message[]>;
  produce(messages: readonly NewMessage[]): Promise<void>;
  close(): Promise<void>;
}
