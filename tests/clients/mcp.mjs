// The official MCP client, driven a line at a time. `node mcp.mjs REVISION URL TOKEN` connects over HTTP, and
// `node mcp.mjs REVISION COMMAND ARGS…` starts a server on stdio. REVISION is `handshake` or a stateless revision.
// It prints `{revision, tools}`, and then `{text, isError, ms}` for each line of `{name, arguments}` that it reads.

import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [revision, target, ...args] = process.argv.slice(2);
const transport = target.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(target), {
      requestInit: { headers: { Authorization: `Bearer ${args[0]}` } },
    })
  : new StdioClientTransport({ command: target, args, env: process.env });
const mode = revision === "handshake" ? "legacy" : { pin: revision };
const client = new Client({ name: "Test agent", version: "1.0.0" }, { versionNegotiation: { mode } });

await client.connect(transport);
const { tools } = await client.listTools();
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools }));

for await (const line of createInterface({ input: process.stdin })) {
  const start = performance.now();
  const { content, isError = false } = await client.callTool(JSON.parse(line));
  const ms = performance.now() - start;
  console.log(JSON.stringify({ text: content.map((part) => part.text ?? `(${part.type})`).join("\n"), isError, ms }));
}
await client.close();
