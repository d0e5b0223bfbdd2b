import type { Voice } from '@zombie/contracts';
import { z } from 'zod';
import { ForgeError, unless, type ForgeApi } from './client';
import { markIn, renderPost } from './post';
import { Recent } from './recent';
import { Comment, isSame, sinceParam } from './shapes';

const logins = new Recent<string>(1000);

async function askLogin(api: ForgeApi): Promise<string> {
  if (api.access.app) return api.access.app.login(api.signal);
  try {
    return (await api.send('GET', '/user', z.object({ login: z.string() }))).body.login;
  } catch (error) {
    // The token of an Actions job, or of an App, belongs to no user.
    if (!(error instanceof ForgeError) || !error.message.includes('not accessible by integration')) throw error;
    const Viewer = z.object({ viewer: z.object({ login: z.string() }) });
    return (await api.query('query { viewer { login } }', Viewer, {})).viewer.login;
  }
}

/** The account that the token writes as. */
export async function ownLogin(api: ForgeApi): Promise<string> {
  const login = logins.get(api.keyOf()) ?? (await askLogin(api));
  logins.set(api.keyOf(), login);
  return login;
}

export function voiceOf(api: ForgeApi, number: number): Voice {
  return {
    async acknowledge(ref) {
      const [path, id] = ref === 'item' ? ['/issues/{id}/reactions', number] : ['/issues/comments/{id}/reactions', ref];
      // The message may have been deleted since.
      await api.ask('POST', path, z.unknown(), { id, content: 'eyes' }).catch(unless(404));
    },

    async find(mark, since) {
      const values = { number, since: sinceParam(since) };
      const comments = await api.list('/issues/{number}/comments', Comment, values);
      const marked = comments.filter(({ body }) => markIn(body) === mark);
      if (marked.length === 0) return undefined;
      const login = await ownLogin(api);
      return marked.find(({ user }) => isSame(user.login, login))?.id.toString();
    },

    async post(post) {
      const values = { number, body: await renderPost(post) };
      return String((await api.ask('POST', '/issues/{number}/comments', z.object({ id: z.number() }), values)).id);
    },

    edit: async (id, post) =>
      (await api
        .ask('PATCH', '/issues/comments/{id}', z.unknown(), { id, body: await renderPost(post) })
        .then(() => true, unless(404))) ?? false,
  };
}
