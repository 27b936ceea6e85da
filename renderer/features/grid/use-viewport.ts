import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { ROW_HEIGHT, scrollScale } from './scroll.ts';

/** Follows a scrolling element that has a row of headings, and `rows` rows that are too many to draw. */
export function useViewport(rows: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [wanted, setOffset] = useState(0);
  const [left, setLeft] = useState(0);
  const height = Math.max(0, size.height - ROW_HEIGHT);
  const scale = scrollScale(rows, height);
  const offset = scale.clamp(wanted);
  /** Where we last put the scroll bar. Reading the offset back from there would lose the exact row. */
  const placed = useRef<number>(undefined);

  function scrollTo(to: number): void {
    const element = scroller.current;
    if (!element) return;
    element.scrollTop = scale.scrollTopAt(scale.clamp(to));
    placed.current = element.scrollTop;
    setOffset(scale.clamp(to));
  }

  function onScroll({ currentTarget }: { currentTarget: HTMLElement }): void {
    setLeft(currentTarget.scrollLeft);
    if (currentTarget.scrollTop === placed.current) return;
    placed.current = undefined;
    setOffset(scale.offsetAt(currentTarget.scrollTop));
  }

  // Left to the browser, a turn of the wheel would skip rows.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    const delta = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_HEIGHT);
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || isSideways || scale.clamp(offset + delta) === offset) return;
    event.preventDefault();
    scrollTo(offset + delta);
  });
  useEffect(() => {
    const element = scroller.current;
    if (!scale.isScaled || !element) return;
    const listener = (event: WheelEvent) => onWheel(event);
    element.addEventListener('wheel', listener, { passive: false });
    return () => element.removeEventListener('wheel', listener);
  }, [scale.isScaled]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  return { scroller, scale, offset, left, width: size.width, height, scrollTo, onScroll };
}
