import { useEffect, useState } from 'react';

/** The value, once it has stopped changing for a moment. */
export function useSettled<T>(value: T, millis: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), millis);
    return () => clearTimeout(timer);
  }, [value, millis]);
  return millis === 0 ? value : settled;
}

/** The value, or while there is none, the last one. It must keep its identity from one render to the next. */
export function useLastKnown<T>(value: T | null | undefined): T | undefined {
  const [last, setLast] = useState(value ?? undefined);
  if (value != null && value !== last) setLast(value);
  return value ?? last;
}
