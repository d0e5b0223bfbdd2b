import { ChevronRight } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Zombie Runtime`), [title]);
}

interface PageProps {
  title: string;
  /** The section above it, and what the page is called there. */
  crumb?: { section: string; here: ReactNode };
  badge?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Page({ title, crumb, badge, about, actions, className = '', children }: PageProps): ReactNode {
  useTitle(title);
  return (
    <div className={`page ${className}`}>
      <div className="page-head">
        <div className="page-title">
          {crumb && (
            <nav className="crumbs" aria-label="Breadcrumb">
              <Link href={`/${crumb.section.toLowerCase()}`}>{crumb.section}</Link>
              <ChevronRight />
              {crumb.here}
            </nav>
          )}
          <div className="row wrap">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <div className="about">{about}</div>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export const Section = ({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode => (
  <section className="section" aria-label={title}>
    <div className="section-head">
      <h2>{title}</h2>
      {aside}
    </div>
    {children}
  </section>
);

/** A titled piece of a panel. */
export const Part = ({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode => (
  <div className="part">
    <div className="part-head">
      <h3>{title}</h3>
      {aside}
    </div>
    {children}
  </div>
);

/** Names and values. One with no value is left out. */
export const Facts = ({ of }: { of: Record<string, ReactNode> }): ReactNode => (
  <dl className="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        Boolean(value) && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

/** An address from outside is a link only if it is a web page's. */
export const isWebPage = (url: string): boolean => /^https?:\/\//i.test(url);

export const OutsideLink = ({ url }: { url: string }): ReactNode =>
  isWebPage(url) ? (
    <a href={url} target="_blank" rel="noreferrer">
      {url}
    </a>
  ) : (
    url
  );
