import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { CONSOLE_PATH } from '@zombie/contracts';
import { Compass } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, Route, Router, Switch, useLocation } from 'wouter';
import { session } from './api/session';
import { useStore } from './api/store';
import { ApprovalPage, ApprovalsPage } from './approvals/approvals-page';
import { RunPage } from './run/run-page';
import { RunsPage } from './runs/runs-page';
import { Crash } from './shell/crash';
import { Shell } from './shell/shell';
import { SignIn } from './shell/sign-in';
import { SpendPage } from './spend/spend-page';
import { ThreadPage } from './threads/thread-page';
import { ThreadsPage } from './threads/threads-page';
import { Page } from './ui/page';
import { Empty } from './ui/states';
import { ZombiePage } from './zombies/zombie-page';
import { ZombiesPage } from './zombies/zombies-page';

// The server is often on this machine, so the browser's idea of being offline means nothing. Polling is the retry.
const newClient = (): QueryClient =>
  new QueryClient({
    defaultOptions: { queries: { networkMode: 'always', retry: false }, mutations: { networkMode: 'always' } },
  });

function Pages(): ReactNode {
  const [location] = useLocation();
  return (
    <Crash key={location}>
      <Switch>
        <Route path="/" component={RunsPage} />
        <Route path="/runs" component={RunsPage} />
        <Route path="/runs/:run">{({ run }) => <RunPage run={run} />}</Route>
        <Route path="/threads" component={ThreadsPage} />
        <Route path="/threads/:zombie/:id">{({ zombie, id }) => <ThreadPage zombie={zombie} thread={id} />}</Route>
        <Route path="/approvals" component={ApprovalsPage} />
        <Route path="/approvals/:id">{({ id }) => <ApprovalPage id={id} />}</Route>
        <Route path="/zombies" component={ZombiesPage} />
        <Route path="/zombies/:name">{({ name }) => <ZombiePage name={name} />}</Route>
        <Route path="/spend" component={SpendPage} />
        <Route>
          <Page title="Not found">
            <div className="card">
              <Empty icon={Compass} title="The console has no such page">
                <Link href="/">Go to the runs</Link>
              </Empty>
            </div>
          </Page>
        </Route>
      </Switch>
    </Crash>
  );
}

function SignedIn(): ReactNode {
  const [client] = useState(newClient);
  return (
    <QueryClientProvider client={client}>
      <Router base={CONSOLE_PATH}>
        <Shell>
          <Pages />
        </Shell>
      </Router>
    </QueryClientProvider>
  );
}

export function App(): ReactNode {
  const pass = useStore(session);
  // By key, nothing that one session read is left for the next.
  return pass ? <SignedIn key={pass.secret} /> : <SignIn />;
}
