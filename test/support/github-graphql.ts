// The part of GitHub's GraphQL API that has no equal in REST: drafts, and who edited a description.
import { ok, type World } from './github-call';
import { isGranted, notAccessible, type Caller } from './github-caller';
import { isPull, type HubRepo, type Item, type User } from './github-repo';

type Values = Record<string, unknown>;
type Selection =
  { on: string; fields: Selection[] } | { alias: string; name: string; args: Values; fields?: Selection[] };

/** An error that GitHub would give to a query that fits its schema. */
class Refusal extends Error {
  constructor(
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

/** One operation, with variables, aliases and inline fragments. */
function parse(query: string, variables: Values) {
  const tokens = query.slice(query.indexOf('{')).match(/"(?:[^"\\]|\\.)*"|\.{3}|\$?\w+|[^\s,]/g) ?? [];
  const take = (token: string) => tokens[0] === token && tokens.shift();
  function until<T>(end: string, read: () => T) {
    const all: T[] = [];
    while (!take(end)) {
      if (tokens.length === 0) throw new Error(`The query lacks a "${end}".`);
      all.push(read());
    }
    return all;
  }
  const pairs = (end: string): Values => Object.fromEntries(until(end, () => [tokens.shift(), take(':') && value()]));
  function value(): unknown {
    if (take('{')) return pairs('}');
    if (take('[')) return until(']', value);
    const token = tokens.shift()!;
    if (token.startsWith('$')) return variables[token.slice(1)];
    return /^["\d]/.test(token) ? JSON.parse(token) : token;
  }
  const block = (): Selection[] | undefined => (take('{') ? until('}', selection) : undefined);
  function selection(): Selection {
    if (take('...') && take('on')) return { on: tokens.shift()!, fields: block()! };
    const alias = tokens.shift()!;
    return { alias, name: take(':') ? tokens.shift()! : alias, args: take('(') ? pairs(')') : {}, fields: block() };
  }
  return block() ?? [];
}

const INTERFACES = ['Comment', 'Node', 'Actor'];

function select(value: unknown, fields?: Selection[]): unknown {
  if (value === null || !fields) return value;
  if (Array.isArray(value)) return value.map((each) => select(each, fields));
  const node = value as Values;
  const parts = fields.map((field) => {
    if ('on' in field) return [node.__typename, ...INTERFACES].includes(field.on) ? select(node, field.fields) : {};
    if (!(field.name in node)) throw new Error(`The stand-in has no field "${field.name}" there.`);
    const found = node[field.name];
    return { [field.alias]: select(typeof found === 'function' ? found(field.args) : found, field.fields) };
  });
  return Object.assign({}, ...parts);
}

function connection(all: object[], { first, last }: Values) {
  const size = Number(first ?? last);
  if (!(size <= 100)) throw new Error('A connection needs "first" or "last", of 100 at most.');
  const nodes = first ? all.slice(0, size) : all.slice(-size);
  const isCut = nodes.length < all.length;
  const pageInfo = { hasNextPage: isCut && !!first, hasPreviousPage: isCut && !first };
  return { nodes, edges: nodes.map((node) => ({ node })), totalCount: all.length, pageInfo };
}

/** GraphQL names a bot without its "[bot]". */
const actor = ({ login, type }: User) => ({ __typename: type, login: login.replace('[bot]', '') });

function nodeOf(item: Item) {
  const [newest] = item.edits;
  // From the first edit on, the history ends with the text as it was first written.
  const history = newest ? [...item.edits, { at: item.created_at, by: item.user }] : [];
  const edits = history.map(({ at, by }) => ({ editedAt: at, createdAt: at, deletedAt: null, editor: actor(by) }));
  const renames = item.events
    .filter(({ rename }) => rename)
    .map(({ created_at: createdAt, actor: by, rename }) => ({
      ...{ __typename: 'RenamedTitleEvent', createdAt, actor: actor(by) },
      ...{ previousTitle: rename!.from, currentTitle: rename!.to },
    }));
  return {
    ...(isPull(item) ? { __typename: 'PullRequest', isDraft: item.draft } : { __typename: 'Issue' }),
    ...{ id: item.node_id, number: item.number, title: item.title, body: item.body ?? '', author: actor(item.user) },
    lastEditedAt: newest?.at ?? null,
    editor: newest ? actor(newest.by) : null,
    userContentEdits: (args: Values) => connection(edits, args),
    timelineItems(args: Values) {
      if (String(args.itemTypes) !== 'RENAMED_TITLE_EVENT')
        throw new Error("The stand-in's timeline has renames only.");
      const since = Date.parse(args.since as string) || 0;
      return connection(
        renames.filter(({ createdAt }) => Date.parse(createdAt) >= since),
        args,
      );
    },
  };
}

function found<T>(value: T | undefined): T {
  if (!value) throw new Refusal('NOT_FOUND', 'Could not resolve to a node.');
  return value;
}

function rootOf(hub: World, caller: Caller, repos: HubRepo[]) {
  const withId = (id: unknown) =>
    found(
      repos
        .flatMap((repo) => Object.values(repo.items).map((item) => ({ repo, item })))
        .find(({ item }) => item.node_id === id),
    );
  const setDraft = (draft: boolean) => (args: { input: Values }) => {
    const { repo, item } = withId(args.input.pullRequestId);
    if (!isGranted(caller, ['pull_requests'], 'write')) throw new Refusal('FORBIDDEN', notAccessible(caller));
    if (draft && !hub.hasDrafts) throw new Refusal('UNPROCESSABLE', 'It cannot become a draft.');
    Object.assign(item, { draft });
    repo.note(item, caller.user, draft ? 'convert_to_draft' : 'ready_for_review');
    repo.changed(item, caller.user, draft ? 'converted_to_draft' : 'ready_for_review');
    return { clientMutationId: null, pullRequest: nodeOf(item) };
  };
  function repository({ owner, name }: Record<string, string>) {
    const { items } = found(repos.find((repo) => repo.name === `${owner}/${name}`));
    const reader =
      (fits: (item: Item) => boolean) =>
      ({ number }: { number: number }) =>
        nodeOf(found([items[number]].find((item) => item && fits(item))));
    return {
      issue: reader((item) => !isPull(item)),
      pullRequest: reader(isPull),
      issueOrPullRequest: reader(() => true),
    };
  }
  return {
    query: { repository, viewer: { login: caller.user.login }, node: ({ id }: Values) => nodeOf(withId(id).item) },
    mutation: { convertPullRequestToDraft: setDraft(true), markPullRequestReadyForReview: setDraft(false) },
  };
}

/** `repos` are those that the caller sees. Throws for a query that the stand-in cannot follow. */
export function answerGraph(hub: World, caller: Caller, repos: HubRepo[], body: { query: string; variables?: Values }) {
  const root = rootOf(hub, caller, repos)[/^\s*mutation\b/.test(body.query) ? 'mutation' : 'query'];
  try {
    return ok({ data: select(root, parse(body.query, body.variables ?? {})) });
  } catch (error) {
    if (error instanceof Refusal) return ok({ data: null, errors: [{ type: error.type, message: error.message }] });
    throw error;
  }
}
