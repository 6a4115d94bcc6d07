// Serves @utcp/code-mode on stdio, as one tool that runs a program over one MCP server.
// Usage: node --no-node-snapshot server.mjs '{"command": …, "env": {…}}'
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { CodeModeUtcpClient } from "@utcp/code-mode";
import "@utcp/mcp";

// The library logs each call, and standard output carries the protocol.
console.log = console.info = () => {};

const client = await CodeModeUtcpClient.create();
await client.registerManual({
  name: "peer",
  call_template_type: "mcp",
  config: { mcpServers: { memory: { transport: "stdio", args: [], ...JSON.parse(process.argv[2]) } } },
});

const server = new Server({ name: "peer", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const { result, logs } = await client.callToolChain(params.arguments.code);
  return { content: [{ type: "text", text: JSON.stringify(result ?? logs) }] };
});
process.stdin.on("end", () => client.close().finally(() => process.exit()));
await server.connect(new StdioServerTransport());
