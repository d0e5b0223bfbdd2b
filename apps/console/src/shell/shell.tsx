import {
  Activity,
  Bot,
  LogOut,
  MessagesSquare,
  Monitor,
  Moon,
  ShieldQuestion,
  Sun,
  Wallet,
  WifiOff,
  type LucideIcon,
} from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { isConnected } from '../api/client';
import { usePendingApprovals } from '../api/queries';
import { session } from '../api/session';
import { signOut } from '../api/sign-in';
import { useStore } from '../api/store';
import { CapWarnings } from '../spend/caps';
import logo from './logo.svg';
import { theme, type Theme } from './theme';

const THEMES: Record<Theme, { icon: LucideIcon; next: Theme }> = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
};

const ROLES = { admin: 'Admin', approver: 'Approver', read: 'Read only' };

function Account(): ReactNode {
  const [pass, chosen] = [useStore(session), useStore(theme)];
  const { icon: Icon, next } = THEMES[chosen];
  const label = `Theme: ${chosen}. Change to ${next}`;
  return (
    <div className="account">
      <div className="who">
        <strong className="clip">{pass?.name}</strong>
        <span>{pass && ROLES[pass.role]}</span>
      </div>
      <button className="icon-button" aria-label={label} title={label} onClick={() => theme.set(next)}>
        <Icon />
      </button>
      <button className="icon-button" aria-label="Sign out" title="Sign out" onClick={() => void signOut()}>
        <LogOut />
      </button>
    </div>
  );
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [location] = useLocation();
  const pending = usePendingApprovals().data?.length ?? 0;
  const connected = useStore(isConnected);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(location);
  // As after a page load, the keyboard goes on from the new page's start.
  useEffect(() => {
    if (shown.current === location) return;
    shown.current = location;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [location]);

  const section = location.split('/')[1] || 'runs';
  const link = (name: string, label: string, Icon: LucideIcon, count = 0): ReactNode => (
    <Link href={`/${name}`} aria-current={section === name ? 'page' : undefined}>
      <Icon />
      {label}
      {count > 0 && <span className="count">{count}</span>}
    </Link>
  );
  return (
    <div className="shell">
      <header className="sidebar">
        <button className="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Link href="/" className="brand">
          <img src={logo} alt="" />
          Zombie Runtime
        </Link>
        <nav aria-label="Sections">
          {link('runs', 'Runs', Activity)}
          {link('threads', 'Threads', MessagesSquare)}
          {link('approvals', 'Approvals', ShieldQuestion, pending)}
          {link('zombies', 'Zombies', Bot)}
          {link('spend', 'Spend', Wallet)}
        </nav>
        <Account />
      </header>
      <main ref={main} tabIndex={-1}>
        {!connected && (
          <p className="offline" role="alert">
            <WifiOff />
            The connection to the server is lost, so this may be out of date. Trying again…
          </p>
        )}
        <CapWarnings />
        {children}
      </main>
    </div>
  );
}
