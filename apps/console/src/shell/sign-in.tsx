import { messageOf } from '@zombie/contracts';
import { useActionState, type ReactNode } from 'react';
import { ApiError } from '../api/client';
import { signInNotice } from '../api/session';
import { signIn } from '../api/sign-in';
import { useStore } from '../api/store';
import { Command } from '../ui/copy';
import { useTitle } from '../ui/page';
import { Notice } from '../ui/states';
import logo from './logo.svg';

const REFUSALS: Partial<Record<number, string>> = {
  401: 'That token does not work. It may be mistyped or revoked.',
  403: 'A trigger token cannot open the console. Use one with the role read or admin.',
};

async function submit(_before: string | undefined, form: FormData): Promise<string | undefined> {
  const token = (form.get('token') as string).trim();
  // A header can carry nothing else.
  if (!/^[!-~]+$/.test(token)) return REFUSALS[401];
  return signIn(token).then(
    () => undefined,
    (error: unknown) => (error instanceof ApiError && REFUSALS[error.status]) || messageOf(error),
  );
}

export function SignIn(): ReactNode {
  const notice = useStore(signInNotice);
  const [problem, action, isPending] = useActionState(submit, undefined);
  useTitle('Sign in');
  return (
    <main className="sign-in">
      <div className="card">
        <img src={logo} alt="" />
        <h1>Sign in to Zombie Runtime</h1>
        {notice && <Notice tone="warning">{notice}</Notice>}
        <p>Run this, and open the link that it prints.</p>
        <Command>zombiectl console</Command>
        <p className="or">or</p>
        <form action={action}>
          <label className="field">
            Token
            <input name="token" type="password" required autoComplete="off" placeholder="zrt_…" />
          </label>
          {problem && (
            <Notice tone="bad" role="alert">
              {problem}
            </Notice>
          )}
          <button className="button primary" disabled={isPending}>
            Sign in
          </button>
        </form>
      </div>
    </main>
  );
}
