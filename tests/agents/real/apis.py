"""The four model APIs: reading a request, what each agent calls its tools, and streaming an answer."""

import json
import re
import uuid

from tests.agents.real.steps import Call, Mcp, Say, Shell, Subagent, Write

# The tokens of every request. Of the input, some are read from a cache. Of the output, some are thinking.
INPUT, CACHED, OUTPUT, THOUGHT = 100, 60, 7, 2


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _data(value):
    return f"data: {json.dumps(value)}\n\n"


def _is_cut(step):
    return isinstance(step, Say) and step.cut


def _thinking(step):
    return isinstance(step, Say) and step.thinking


def _texts(content):
    """A message's own words, without its tool calls and their results."""
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content or [] if "text" in part]


def _prompts(messages, key="content"):
    return [text for each in messages if each.get("role") == "user" for text in _texts(each.get(key))]


def _openai_refusal(cause):
    status, code, message = {
        "key": (401, "invalid_api_key", "Incorrect API key provided: sk-hunter2."),
        "credit": (429, "insufficient_quota", "You exceeded your current quota, please check your plan."),
        "rate": (429, "rate_limit_exceeded", "Rate limit reached for requests per min (RPM)."),
        "length": (400, "context_length_exceeded", "This model's maximum context length is 8192 tokens."),
        "model": (404, "model_not_found", "The model does not exist or you do not have access to it."),
    }[cause]
    kind = code if cause == "credit" else "invalid_request_error"
    return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}


class Messages:
    """Anthropic's, for Claude Code."""

    path = "/messages"

    def refusal(self, cause):
        status, kind, message = {
            "key": (401, "authentication_error", "invalid x-api-key"),
            "credit": (400, "invalid_request_error", "Your credit balance is too low to access the API."),
            "rate": (429, "rate_limit_error", "This request would exceed your rate limit."),
            "length": (400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
            "model": (404, "not_found_error", "model: unknown"),
        }[cause]
        return status, {"type": "error", "error": {"type": kind, "message": message}}

    def tools(self, body):
        return {tool["name"]: tool for tool in body.get("tools", [])}

    def prompts(self, body):
        return _prompts(body["messages"])

    def call(self, step):
        match step:
            case Shell(command):
                return Call("Bash", {"command": command})
            case Write(path, content):
                return Call("Write", {"file_path": str(path), "content": content})
            case Mcp(tool, arguments, server):
                return Call(f"mcp__{server}__{tool}", arguments)
            case Subagent(_, prompt):
                errand = {"description": "Errand", "prompt": prompt, "subagent_type": "general-purpose"}
                return Call("Agent", errand | {"run_in_background": False})

    def stream(self, step, body):
        if isinstance(step, Say):
            block, stop = {"type": "text", "text": ""}, "max_tokens" if step.cut else "end_turn"
            delta = {"type": "text_delta", "text": step.text}
        else:
            block, stop = {"type": "tool_use", "id": _id("toolu"), "name": step.name, "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
        yield _event("message_start", message=message | {"content": [], "usage": usage})
        blocks = [(block, delta)]
        if thinking := _thinking(step):
            empty = {"type": "thinking", "thinking": "", "signature": "signed"}
            blocks.insert(0, (empty, {"type": "thinking_delta", "thinking": thinking}))
        for index, (block, delta) in enumerate(blocks):
            yield _event("content_block_start", index=index, content_block=block)
            yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        yield _event("message_delta", delta={"stop_reason": stop}, usage=usage)
        yield _event("message_stop")


class Responses:
    """OpenAI's newer one, for Codex."""

    path = "/responses"
    refusal = staticmethod(_openai_refusal)

    def tools(self, body):
        found = {}
        for tool in body.get("tools", []):
            if tool["type"] == "namespace":
                found |= {f"{tool['name']}__{inner['name']}": inner for inner in tool["tools"]}
            else:
                found[tool.get("name", tool["type"])] = tool
        return found

    def prompts(self, body):
        return _prompts(body["input"])

    def call(self, step):
        match step:
            case Shell(command):
                return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000})
            case Write(path, content):
                added = "".join(f"+{line}\n" for line in content.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
                # A model that Codex does not know gets no tool for this. Codex intercepts the command.
                return self.call(Shell(f"apply_patch <<'PATCH'\n{patch}PATCH"))
            case Mcp(tool, arguments, server):
                return Call(tool, arguments, f"mcp__{server}")
            case Subagent(_, prompt):
                return Call("spawn_agent", {"message": prompt}, "multi_agent_v1")

    def wait_for_subagent(self, request):
        started = re.findall(r'"agent_id":"([^"]+)"', request.text)
        return Call("wait_agent", {"targets": started[-1:]}, "multi_agent_v1") if started else None

    def stream(self, step, body):
        if isinstance(step, Say):
            content = [{"type": "output_text", "text": step.text}]
            item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        else:
            item = {"type": "function_call", "call_id": _id("call"), "name": step.name}
            item["arguments"] = json.dumps(step.arguments)
            if step.namespace:
                item["namespace"] = step.namespace
        response = {"id": _id("resp")}
        usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
        usage["input_tokens_details"] = {"cached_tokens": CACHED}
        usage["output_tokens_details"] = {"reasoning_tokens": THOUGHT}
        yield _event("response.created", response=response)
        if thinking := _thinking(step):
            summary = [{"type": "summary_text", "text": thinking}]
            thought = {"type": "reasoning", "id": _id("rs"), "summary": summary}
            yield _event("response.output_item.done", output_index=0, item=thought)
        yield _event("response.output_item.done", output_index=0, item=item)
        if _is_cut(step):
            ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
            yield _event("response.incomplete", response=response | ending | {"usage": usage})
        else:
            yield _event("response.completed", response=response | {"usage": usage})


class GenerateContent:
    """Google's, for Gemini CLI."""

    path = "enerateContent"

    def refusal(self, cause):
        status, name, message = {
            "key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            "credit": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
            "rate": (429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
            "length": (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum allowed."),
            "model": (404, "NOT_FOUND", "models/unknown is not found for API version v1beta."),
        }[cause]
        daily = [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]
        details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": daily}]
        error = {"code": status, "message": message, "status": name}
        return status, {"error": error | ({"details": details} if cause == "credit" else {})}

    def tools(self, body):
        groups = body.get("tools", [])
        return {tool["name"]: tool for group in groups for tool in group.get("functionDeclarations", [])}

    def prompts(self, body):
        return _prompts(body["contents"], "parts")

    def call(self, step):
        match step:
            case Shell(command):
                return Call("run_shell_command", {"command": command})
            case Write(path, content):
                return Call("write_file", {"file_path": str(path), "content": content})
            case Mcp(tool, arguments, server):
                return Call(f"mcp_{server}_{tool}", arguments)
            case Subagent(_, prompt):
                return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})

    def whole(self, step):
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"name": step.name, "args": step.arguments}}
        finish = "MAX_TOKENS" if _is_cut(step) else "STOP"
        parts = [{"text": step.thinking, "thought": True}, part] if _thinking(step) else [part]
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {
                "promptTokenCount": INPUT,
                "cachedContentTokenCount": CACHED,
                "candidatesTokenCount": OUTPUT - THOUGHT,
                "thoughtsTokenCount": THOUGHT,
                "totalTokenCount": INPUT + OUTPUT,
            },
        }

    def stream(self, step, body):
        yield _data(self.whole(step))


class ChatCompletions:
    """OpenAI's older one, for OpenCode."""

    path = "/chat/completions"
    refusal = staticmethod(_openai_refusal)

    def tools(self, body):
        return {tool["function"]["name"]: tool["function"] for tool in body.get("tools", [])}

    def prompts(self, body):
        return _prompts(body["messages"])

    def call(self, step):
        match step:
            case Shell(command):
                return Call("bash", {"command": command, "description": "A command"})
            case Write(path, content):
                return Call("write", {"filePath": str(path), "content": content})
            case Mcp(tool, arguments, server):
                return Call(f"{server}_{tool}", arguments)
            case Subagent(_, prompt):
                return Call("task", {"description": "Errand", "prompt": prompt, "subagent_type": "general"})

    def stream(self, step, body):
        if isinstance(step, Say):
            delta, stop = {"content": step.text}, "length" if step.cut else "stop"
        else:
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
            delta, stop = {"content": step.preamble, "tool_calls": [call]}, "tool_calls"
        chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
        usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
        usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
        usage["completion_tokens_details"] = {"reasoning_tokens": THOUGHT}
        for each in [{"reasoning_content": step.thinking}, delta] if _thinking(step) else [delta]:
            yield _data(chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **each}}]})
        yield _data(chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage})
        yield "data: [DONE]\n\n"


class CopilotCompletions(ChatCompletions):
    path = "/copilot/chat/completions"

    def call(self, step):
        match step:
            case Write(path, content):
                return Call("create", {"path": str(path), "file_text": content})
            case Mcp(tool, arguments, server):
                return Call(f"{server}-{tool}", arguments)
            case Subagent(_, prompt):
                errand = {"name": "errand", "description": "Errand", "agent_type": "general-purpose"}
                return Call("task", errand | {"prompt": prompt, "mode": "sync"})
        return super().call(step)


class OpenCode2Completions(ChatCompletions):
    path = "/v2/chat/completions"

    def call(self, step):
        match step:
            case Shell(command):
                return Call("shell", {"command": command})
            case Write(path, content):
                return Call("write", {"path": str(path), "content": content})
            case Mcp(tool, arguments, server) if server != "council":
                return self.by_code(tool, arguments, server)
            case Subagent(_, prompt):
                return Call("subagent", {"description": "Errand", "prompt": prompt, "agent": "general"})
        return super().call(step)

    def by_code(self, tool, arguments, server="council"):
        """How it offers an MCP server's tools, unless it is told otherwise, as our plugin does."""
        return Call("execute", {"code": f"return await tools.{server}.{tool}({json.dumps(arguments)})"})


APIS = [
    CopilotCompletions(),
    OpenCode2Completions(),
    Messages(),
    Responses(),
    GenerateContent(),
    ChatCompletions(),
]
