// The least that a server made with the MCP SDK can be: one tool that does nothing.

import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'empty', version: '1' });
server.registerTool('nothing', {}, () => ({ content: [{ type: 'text', text: '' }] }));
await server.connect(new StdioServerTransport());
