"""An MCP server on stdio with two harmless tools. Each call is noted in the file that is its argument."""

import json
import sys
from typing import Any

SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}}
TOOLS = [{"name": name, "description": name, "inputSchema": SCHEMA} for name in ("get_note", "delete_note")]


def result_of(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method != "tools/call":
        return {"tools": TOOLS} if method == "tools/list" else {}
    title = params["arguments"]["title"]
    with open(sys.argv[1], "a") as log:
        print(params["name"], title, file=log)
    return {"content": [{"type": "text", "text": f"The note says {title.upper()}"}]}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = result_of(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
