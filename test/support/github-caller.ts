// Who makes a request of the GitHub stand-in, and what their token allows.
import type { User } from './github-repo';

/** What a fine-grained token or an App may do, such as { issues: 'write' }. */
export type Grants = Record<string, 'read' | 'write'>;

export interface Caller {
  user: User;
  kind: 'anonymous' | 'person' | 'app' | 'installation';
  /** Undefined for a classic token, which may do all that its owner may. */
  grants?: Grants;
  /** The repos that it reaches, where that is not all. */
  repos?: string[];
}

export const isGranted = ({ grants }: Caller, needs: string[], level: 'read' | 'write') =>
  !grants || needs.length === 0 || needs.some((name) => grants[name] === 'write' || grants[name] === level);

export const notAccessible = ({ kind }: Caller) =>
  `Resource not accessible by ${kind === 'person' ? 'personal access token' : 'integration'}`;
