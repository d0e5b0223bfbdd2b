import { OUR_MCP_SERVER, type AgentApi, type ModelSpec, type OutsideAgent } from '@zombie/contracts';

/** An outside agent with all that is needed to run it. */
export interface Program extends OutsideAgent {
  api: AgentApi;
  program: string;
  command: string;
}

/** One that the runtime knows. It is described just as a profile would describe another. */
export interface KnownProgram extends Program {
  /** The versions that the tests run. */
  tested: readonly string[];
  install: string;
}

const MCP_SECONDS = 3600;

// The repo's variables and settings files would change the model, the gateway or the cache's lifetime, so neither
// program reads them. The tools that are turned off run at the provider, wake nobody, or work outside /repo.
const claudeCode: KnownProgram = {
  name: 'claude-code',
  api: 'messages',
  program: 'claude',
  sessions: 'projects',
  tested: ['2.1.358'],
  install: 'npm install -g @anthropic-ai/claude-code',
  command: String.raw`unset $(env | grep -Eo '^(ANTHROPIC_|CLAUDE|MAX_THINKING_|[A-Z_]*PROMPT_CACHING)[A-Z0-9_]*')
export CLAUDE_CONFIG_DIR="$AGENT_DIR" ANTHROPIC_BASE_URL="$AGENT_URL" ANTHROPIC_API_KEY="$AGENT_TOKEN" IS_SANDBOX=1 \
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_DISABLE_AUTO_MEMORY=1 \
  CLAUDE_CODE_AUTO_COMPACT_WINDOW="$AGENT_CONTEXT_TOKENS" MCP_TOOL_TIMEOUT=${MCP_SECONDS * 1000}
echo '{"mcpServers":{"${OUR_MCP_SERVER}":{"type":"http","alwaysLoad":true,"url":"'"$AGENT_URL"'/mcp",
  "headers":{"Authorization":"Bearer '"$AGENT_TOKEN"'"}}}}' > "$AGENT_DIR/mcp.json"
if [ "$AGENT_RESUMES" ]; then set -- --resume; else set -- --session-id; fi
set -- "$@" "$AGENT_SESSION_ID"
[ "$AGENT_EFFORT" ] && set -- "$@" --effort "$AGENT_EFFORT"
exec "$AGENT_PROGRAM" -p "$@" --model "$AGENT_MODEL" --dangerously-skip-permissions --setting-sources user \
  --append-system-prompt-file "$AGENT_DIR/AGENTS.md" --mcp-config "$AGENT_DIR/mcp.json" --strict-mcp-config \
  --disallowedTools WebSearch,WebFetch,CronCreate,CronDelete,CronList,ScheduleWakeup,EnterWorktree,ExitWorktree`,
};

// Its own sandbox cannot nest in ours. A sub-agent's file sorts after the first, which is the conversation to resume.
const codex: KnownProgram = {
  name: 'codex',
  api: 'responses',
  program: 'codex',
  sessions: 'sessions',
  tested: ['0.177.4'],
  install: 'npm install -g @openai/codex',
  command: String.raw`unset $(env | grep -Eo '^CODEX_[A-Z0-9_]*')
export CODEX_HOME="$AGENT_DIR"
cat > "$AGENT_DIR/config.toml" <<END
$([ "$AGENT_EFFORT" ] && echo "model_reasoning_effort = '$AGENT_EFFORT'")
model_provider = "gateway"
model_context_window = $AGENT_CONTEXT_TOKENS
project_doc_max_bytes = 0
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false, image_generation = false, fast_mode = false }
projects."/repo".trust_level = "untrusted"
[model_providers.gateway]
name = "gateway"
base_url = "$AGENT_URL/v1"
env_key = "AGENT_TOKEN"
stream_idle_timeout_ms = 900000
[mcp_servers.${OUR_MCP_SERVER}]
url = "$AGENT_URL/mcp"
bearer_token_env_var = "AGENT_TOKEN"
required = true
startup_timeout_sec = 60
tool_timeout_sec = ${MCP_SECONDS}
END
set --
for file in "$AGENT_DIR"/sessions/*/*/*/rollout-*.jsonl; do
  [ -e "$file" ] && set -- resume $(echo "$file" | grep -Eo '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}')
  break
done
exec "$AGENT_PROGRAM" exec "$@" --model "$AGENT_MODEL" --dangerously-bypass-approvals-and-sandbox --json - > /dev/null`,
};

export const KNOWN_PROGRAMS: readonly KnownProgram[] = [claudeCode, codex];

export const knownProgram = (name: string): KnownProgram | undefined =>
  KNOWN_PROGRAMS.find((each) => each.name === name);

/** A profile's own keys win over those that the runtime knows. Undefined if that leaves it incomplete. */
export function programOf(agent: OutsideAgent): Program | undefined {
  const known = knownProgram(agent.name);
  const { name, api = known?.api, command = known?.command, program = known?.program ?? name } = agent;
  return api && command ? { ...agent, api, command, program, sessions: agent.sessions ?? known?.sessions } : undefined;
}

/** What the ids of each API's models begin with, and the model that serves if none is named. */
export const API_MODELS: Record<AgentApi, { prefix: string; usual: string; whose: string }> = {
  messages: { prefix: '', usual: 'claude-sonnet-5-6', whose: "Anthropic's own API" },
  responses: { prefix: 'openai/', usual: 'openai/gpt-6.2-sol', whose: "OpenAI's Responses API" },
};

export const servesModel = (api: AgentApi, id: string): boolean =>
  (/^(openai|bedrock|vertex)\//.exec(id)?.[0] ?? '') === API_MODELS[api].prefix;

/** The name by which the agent asks for a model. */
export const wireName = (api: AgentApi, { id }: ModelSpec): string => id.slice(API_MODELS[api].prefix.length);
