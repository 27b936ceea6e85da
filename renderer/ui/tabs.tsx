import type { ReactNode } from 'react';
import * as Aria from 'react-aria-components';
import type { ChoiceProps } from './button.tsx';
import './tabs.css';

/** `children` is the content of the chosen tab. */
export function Tabs<Id extends string>({
  label,
  options,
  value,
  onChange,
  children,
}: ChoiceProps<Id> & { children: ReactNode }) {
  return (
    <Aria.Tabs className="tabs" selectedKey={value} onSelectionChange={(id) => onChange(id as Id)}>
      <Aria.TabList className="tab-list" aria-label={label}>
        {options.map((option) => (
          <Aria.Tab key={option.id} id={option.id} className="tab">
            {option.label}
          </Aria.Tab>
        ))}
      </Aria.TabList>
      <Aria.TabPanel key={value} id={value} className="tab-panel">
        {children}
      </Aria.TabPanel>
    </Aria.Tabs>
  );
}
