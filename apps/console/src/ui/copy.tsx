import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  // Without TLS, only a page on this machine has a clipboard.
  if (!isSecureContext) return null;
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <button
      type="button"
      className="icon-button small"
      aria-label={`Copy ${what}`}
      title="Copy"
      onClick={() => void copy()}
    >
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}

export const Command = ({ children }: { children: string }): ReactNode => (
  <div className="command">
    <code>{children}</code>
    <CopyButton text={children} what="the command" />
  </div>
);
