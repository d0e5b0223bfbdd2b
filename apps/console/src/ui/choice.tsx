import { Search } from 'lucide-react';
import { useId, type ReactNode } from 'react';

interface ChoiceProps<Value> {
  label: string;
  options: readonly (readonly [Value, ReactNode])[];
  value: Value;
  onChange: (value: Value) => void;
  look?: 'segments' | 'tabs';
}

/** Radio buttons, which bring their own keyboard handling. */
export function Choice<Value extends string>({
  label,
  options,
  value,
  onChange,
  look = 'segments',
}: ChoiceProps<Value>): ReactNode {
  const name = useId();
  return (
    <div className={`choice ${look}`} role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {text}
        </label>
      ))}
    </div>
  );
}

export const SearchBox = ({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}): ReactNode => (
  <label className="search">
    <Search />
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  </label>
);

export const matches = (search: string, ...texts: (string | null | undefined)[]): boolean =>
  texts.join(' ').toLowerCase().includes(search.trim().toLowerCase());
