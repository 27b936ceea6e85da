import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from 'react-aria-components';
import { isRepeatedClick, reveal } from '../ui/index.ts';
import { openPage, type Route, sameRoute, useRoute } from './route.ts';

interface SidebarItemProps {
  readonly children: string;
  /** Absent for a menu's trigger. */
  readonly onPress?: () => void;
  readonly icon?: LucideIcon;
  /** In the icon's place, such as a lesson's number. */
  readonly mark?: ReactNode;
  /** At the right end: a kind, a lag, a tick. */
  readonly detail?: ReactNode;
  /** A `Menu`, which takes the detail's place under the pointer or the focus. */
  readonly menu?: ReactNode;
  readonly isCurrent?: boolean;
  /** What the inspector is showing, which need not be the page. */
  readonly isMarked?: boolean;
  readonly isExpanded?: boolean;
  /** For an item that adds something. */
  readonly isQuiet?: boolean;
}

/** An item that opens a page, and is the current one while that page is open. */
export function PageItem({ page, argument, ...item }: Route & SidebarItemProps) {
  const isCurrent = sameRoute(useRoute(), { page, argument });
  return <SidebarItem {...item} isCurrent={isCurrent} onPress={() => openPage(page, argument)} />;
}

export function SidebarItem(props: SidebarItemProps) {
  const {
    children,
    onPress,
    icon: Icon,
    mark,
    detail,
    menu,
    isCurrent,
    isMarked,
    isExpanded,
    isQuiet,
  } = props;
  return (
    <div
      ref={isCurrent ? reveal : undefined}
      className="sidebar-item"
      data-current={isCurrent || undefined}
      data-quiet={isQuiet || undefined}
      data-marked={isMarked || undefined}
    >
      <Button
        className="sidebar-link"
        onPress={() => isRepeatedClick() || onPress?.()}
        aria-current={isCurrent || undefined}
        aria-expanded={isExpanded}
      >
        {(Icon ?? mark) && <span className="sidebar-mark">{Icon ? <Icon aria-hidden /> : mark}</span>}
        <span className="grow truncate" title={children}>
          {children}
        </span>
        {detail && <span className="sidebar-detail">{detail}</span>}
      </Button>
      {menu && <span className="sidebar-menu">{menu}</span>}
    </div>
  );
}
