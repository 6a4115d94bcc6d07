// The official TypeScript SDK's client, on the server whose command line follows.
// It reads tool calls as JSON lines, and writes each result as one.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "typescript-sdk", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
await client.listTools(); // the SDK checks each result against what this declares
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line), undefined, { timeout: 300_000 })));
}
await client.close();
