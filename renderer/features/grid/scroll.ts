export const ROW_HEIGHT = 28;

/** Browsers cut an element off at 17 million pixels or so. Beyond this, a pixel of scrolling stands for several. */
const TALLEST = 6_000_000;

/** Maps between the scroll bar's position and `offset`, the distance down the rows as if all were drawn. */
export function scrollScale(rows: number, viewport: number) {
  const height = Math.min(rows * ROW_HEIGHT, TALLEST);
  const lastOffset = Math.max(0, rows * ROW_HEIGHT - viewport);
  const ratio = rows * ROW_HEIGHT > TALLEST ? lastOffset / (height - viewport) : 1;
  const clamp = (offset: number) => Math.max(0, Math.min(lastOffset, offset));
  return {
    height,
    isScaled: ratio > 1,
    clamp,
    offsetAt: (scrollTop: number) => clamp(scrollTop * ratio),
    scrollTopAt: (offset: number) => offset / ratio,
    /** The nearest offset at which all of a row shows. */
    revealing: (row: number, offset: number) =>
      clamp(Math.max(Math.min(offset, row * ROW_HEIGHT), (row + 1) * ROW_HEIGHT - viewport)),
  };
}
