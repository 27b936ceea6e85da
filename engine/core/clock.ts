/** Epoch milliseconds. Passed in, so that tests can move time. */
export type Clock = () => number;
