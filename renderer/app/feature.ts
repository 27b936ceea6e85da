import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Cell } from '../../engine/browser.ts';

/** What a folder of `features/` adds to the app. Its `feature.ts` or `feature.tsx` exports one as `feature`. */
export interface Feature {
  readonly cells?: CellViews;
  readonly tabs?: readonly Slot[];
  readonly sections?: readonly SidebarSection[];
  readonly pages?: readonly PageView[];
  readonly commands?: readonly Command[];
  /** A hook, for commands that follow the app's state. */
  readonly useCommands?: () => readonly Command[];
  /** Items for the menu of a table in the sidebar. */
  readonly tableActions?: readonly TableAction[];
  /** Rendered once, for as long as the app is open. */
  readonly Background?: ComponentType;
}

/** A `rule` is a SQL cell that holds one APPLY CHANGES statement. */
export type CellViews = Partial<Record<Cell['kind'] | 'rule', ComponentType<{ cell: Cell }>>>;

export interface Slot {
  readonly id: string;
  readonly title: string;
  /** Lower comes first. */
  readonly order: number;
  readonly View: ComponentType;
}

export type SidebarSection = Slot & {
  /** Small icon buttons beside the title. */
  readonly Actions?: ComponentType;
};

/** Shown in the main area at `#/id/argument`. */
export interface PageView {
  readonly id: string;
  /** For the top bar and the window. It may be a hook. */
  readonly title: (argument: string) => string;
  readonly View: ComponentType<{ argument: string }>;
  /** Stands in the top bar after the title, and at its right end. */
  readonly Status?: ComponentType;
  readonly Actions?: ComponentType;
  /** Stands in the status bar. */
  readonly Footnote?: ComponentType;
  /** For a page that is about no table or row. */
  readonly hidesInspector?: boolean;
}

export interface Command {
  readonly title: string;
  readonly group: string;
  readonly icon?: LucideIcon;
  /** Such as `Mod+Shift+Enter`. One with `Mod` works everywhere; any other is only shown. */
  readonly shortcut?: string;
  /** A failure is shown as a toast. */
  readonly run: () => unknown;
}

interface TableAction {
  readonly title: string;
  readonly icon?: LucideIcon;
  /** `table` is its name as SQL spells it. */
  readonly run: (table: string) => unknown;
}

/** Filled once, before the first render. Features import the app, so it cannot import them. */
export const installed: Feature[] = [];

export function slotsOf<S extends Slot>(pick: (feature: Feature) => readonly S[] | undefined): S[] {
  return installed.flatMap((feature) => pick(feature) ?? []).sort((a, b) => a.order - b.order);
}
