// Serves @utcp/code-mode on stdio, as two tools: one searches the tools of some MCP servers, and one runs a program over them.
// The instructions, the search and the declarations are the library's own.
// Usage: node --no-node-snapshot server.mjs '{"NAME": {"command": …, "args": […], "env": {…}}, …}'
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { CodeModeUtcpClient } from "@utcp/code-mode";
import "@utcp/mcp";

// The library logs each call, and standard output carries the protocol.
console.log = console.info = () => {};

const client = await CodeModeUtcpClient.create();
const servers = Object.entries(JSON.parse(process.argv[2])).map(([name, entry]) => [name, { transport: "stdio", args: [], ...entry }]);
await client.registerManual({ name: "peer", call_template_type: "mcp", config: { mcpServers: Object.fromEntries(servers) } });

const tool = (name, description, argument) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { [argument]: { type: "string" } }, required: [argument] },
});
const declare = (tools) => tools.map((t) => client.toolToTypeScriptInterface(t)).join("\n");

const handlers = {
  search: async ({ words }) => declare(await client.searchTools(words)),
  // Not listed: the benchmark uses it to make up for what a search missed.
  declare: async ({ names }) => declare((await client.getTools()).filter((t) => names.includes(t.name))),
  async run({ code }) {
    const { result, logs } = await client.callToolChain(code);
    return JSON.stringify(result ?? logs);
  },
};

const server = new Server({ name: "peer", version: "1" }, { capabilities: { tools: {} }, instructions: CodeModeUtcpClient.AGENT_PROMPT_TEMPLATE });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [tool("search", "Find tools, with their interfaces.", "words"), tool("run", "Run code with callToolChain.", "code")],
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => ({
  content: [{ type: "text", text: await handlers[params.name](params.arguments) }],
}));
process.stdin.on("end", () => client.close().finally(() => process.exit()));
await server.connect(new StdioServerTransport());
