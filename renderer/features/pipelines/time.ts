export function timeOfDay(epochMillis: number): string {
  return new Date(epochMillis).toLocaleTimeString(undefined, { hourCycle: 'h23' });
}
