"""Asking for a completion, and learning from it how much the model can take."""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater
from tenants.clients.llm.capacity import BYTES_PER_TOKEN, MIN_CONTEXT, Capacity
from tenants.clients.llm.model import Attachment, Task
from tenants.clients.llm.openai import failures, wire
from tenants.clients.llm.openai.billing import Billing
from tenants.clients.llm.openai.failures import Server
from tenants.clients.meter import Meter
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient, Reply, parse_address

T = TypeVar("T")

_CAP_NAMES = ("max_tokens", "max_completion_tokens")
_FORMATS = ("json_schema", "json_object", None)
_OLLAMA_CONTEXT = 4096
# For the answer's shape in words, and the server's chat template.
_PROMPT_OVERHEAD = 200
_PADDING = " ".join("0123456789" * 3)
_PROBE_TOKENS = 16


class OpenAIModel:
    takes_attachments = False

    def __init__(
        self,
        server: Server,
        *,
        web: GuardedClient,
        timeout: float,
        deadline: Deadline,
        meter: Meter,
        capacity: Capacity,
    ) -> None:
        self.name = server.name
        self.advice = server.advice
        self._server = server
        self._host = parse_address(server.url).host
        self._web = web
        self._timeout = timeout
        self._deadline = deadline
        self._billing = Billing(server, meter)
        self._capacity = capacity
        self._full_time = 0.0  # what this job's first batch was allowed

    def room(self, instruction: str) -> int:
        return self._capacity.room(len(instruction.encode()) + _PROMPT_OVERHEAD)

    def batch_size(self, most: int) -> int:
        return self._capacity.batch_size(most)

    def ask(
        self, task: Task, instruction: str, *data: object, answer: type[T], attachments: Sequence[Attachment] = ()
    ) -> T:
        if attachments:
            raise Refused(f"{self.name} reads only text.")
        # One message, because some chat templates refuse two in a row and Ollama would drop the first.
        text = "\n".join(json.dumps(part, ensure_ascii=False) for part in data)
        items = len(data[0]) if data and isinstance(data[0], list) else 0
        choice = self._complete(f"{instruction}\n{wire.shape_in_words(answer)}", text, answer, items=items)
        if choice.finish_reason == "length":
            raise Refused(f"{self.name} ran out of room, so its answer was cut short.")
        if choice.message.refusal or choice.finish_reason == "content_filter" or not choice.message.content:
            raise Refused(f"{self.name} declined to answer.")
        if (parsed := wire.parse_answer(choice.message.content, answer)) is None:
            raise Refused(f"{self.name} did not answer in the form asked for.")
        return parsed

    def draw(self, description: str) -> Attachment:
        raise Refused(f"{self.name} cannot make pictures here: it writes only text. You can send one of your own.")

    def _complete(self, system: str, text: str, answer: type, *, items: int) -> wire.Choice:
        capacity, cap = self._capacity, self._capacity.answer_cap(items)
        completion = self._request(system, text, answer, cap=cap, items=items)
        cap = min(cap, capacity.answer_cap(items))  # The server may have refused the first.
        if not completion.choices:
            raise TryLater(f"{self.name} sent something that is not a chat completion. Is its address right?")
        choice, usage = completion.choices[0], completion.usage or wire.Tokens()
        if choice.finish_reason == "error":
            raise TryLater(f"{self.name} failed while answering.")
        if failures.may_be_cut(system + text, completion) and self._reads_no_more(system, text, answer, usage.read):
            raise self._overflow(_size(system, text), stated=failures.context_that_cut(usage.read))
        capacity.is_ollama = completion.is_from_ollama
        if capacity.is_ollama:
            # A slight cut is hard to see, so stay within its default context.
            capacity.limit_context(_OLLAMA_CONTEXT)
        lacked_bounds = completion.timings is not None and not capacity.takes_bounds
        capacity.takes_bounds |= lacked_bounds
        capacity.reasons |= completion.shows_reasoning
        if choice.finish_reason == "length":
            content, used = choice.message.content or "", usage.read + usage.written
            reached_cap = usage.written >= 0.9 * cap or not completion.usage
            # Not every server shows thoughts, but then most of the tokens are missing from the text.
            if not content or (reached_cap and (completion.shows_reasoning or len(content) < cap)):
                capacity.reasons = True
                if reached_cap:
                    capacity.ran_out_thinking(cap)
            if lacked_bounds or capacity.answer_cap(items) > cap:
                return self._complete(system, text, answer, items=items)
            if not reached_cap and used >= 2 * MIN_CONTEXT and capacity.limit_context(used):
                raise self._too_long()
        return choice

    def _reads_no_more(self, system: str, text: str, answer: type, read: int) -> bool:
        """A whole prompt can look cut by chance. Only a server that cuts reads no more of a longer one."""
        longer = self._request(f"{system}\n{_PADDING}", text, answer, cap=_PROBE_TOKENS, items=0)
        return longer.usage is not None and abs(longer.usage.read - read) <= 1

    def _body(self, system: str, text: str, answer: type, items: int) -> dict[str, Any]:
        capacity = self._capacity
        body: dict[str, Any] = {
            "model": self._server.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": text}],
        }
        if form := _FORMATS[capacity.formats_refused]:
            body["response_format"] = {"type": form}
        if form == "json_schema":
            shape = wire.strict_schema(answer, with_counts=capacity.takes_bounds)
            if items and capacity.takes_bounds:
                wire.bound_to_batch(shape, items)
            body["response_format"]["json_schema"] = {"name": "answer", "strict": True, "schema": shape}
        if capacity.is_ollama and capacity.thinking_cap:
            # Long thoughts would push the prompt out of its small context.
            body["reasoning_effort"] = "none"
        return body | ({"provider": {"require_parameters": True}} if self._host == "openrouter.ai" else {})

    def _request(
        self, system: str, text: str, answer: type, *, cap: int, items: int, may_swap: bool = True
    ) -> wire.Completion:
        """After a refusal of how it was asked, this asks another way, and that way is remembered."""
        capacity, sent = self._capacity, _size(system, text)
        cap_name = capacity.cap_name or _CAP_NAMES[self._host == "api.openai.com"]
        reply, completion = self._exchange(self._body(system, text, answer, items), cap_name, cap, items, sent)
        if reply.is_success and not completion.failure:
            return completion

        error = completion.failure or wire.Error(message=completion.message)
        # A failure during generation arrives inside a 200, with its status as its code.
        status = reply.status if not reply.is_success else error.code if isinstance(error.code, int) else 502
        if failures.thought_past_cap(status, error):
            self._billing.answered(wire.Tokens(prompt_tokens=sent // BYTES_PER_TOKEN, completion_tokens=cap))
            return wire.Completion(choices=[wire.Choice(finish_reason="length")])
        if may_swap and failures.refuses_parameter(status, error, cap_name):
            capacity.cap_name, may_swap = next(name for name in _CAP_NAMES if name != cap_name), False
        elif failures.refuses_cap(status, error) and capacity.lower_thinking_cap():
            cap = min(cap, capacity.answer_cap(items))
        elif failures.is_too_long(status, error):
            raise self._overflow(sent, stated=failures.stated_context(error, sent))
        elif failures.refuses_format(status, error) and _FORMATS[capacity.formats_refused]:
            capacity.formats_refused += 1
        else:
            raise failures.failure(self._server, status, error, reply.retry_at)
        return self._request(system, text, answer, cap=cap, items=items, may_swap=may_swap)

    def _exchange(
        self, body: dict[str, Any], cap_name: str, cap: int, items: int, sent: int
    ) -> tuple[Reply, wire.Completion]:
        """Send one request, and meter it however it ends."""
        started = time.monotonic()

        def meter_loss() -> None:
            self._billing.lost(sent=sent, seconds=time.monotonic() - started, cap=cap)

        reply = self._post({**body, cap_name: cap}, items=items, on_loss=meter_loss)
        completion = wire.Completion.read(reply.json())
        if completion.usage:
            self._billing.answered(completion.usage)
        elif completion.choices:
            written = _size(completion.choices[0].message.content or "") // BYTES_PER_TOKEN
            self._billing.answered(wire.Tokens(prompt_tokens=sent // BYTES_PER_TOKEN, completion_tokens=written))
        elif reply.is_success and not completion.failure:
            meter_loss()
        return reply, completion

    def _post(self, body: dict[str, Any], *, items: int, on_loss: Callable[[], None]) -> Reply:
        key, url = self._server.key, f"{self._server.url}/chat/completions"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        allowed, started = self._deadline.limit(self._timeout), time.monotonic()
        if items:
            self._full_time = self._full_time or allowed
        try:
            # As a write, so that an answer that was lost, and may be billed, differs from a request never sent.
            reply = self._web.send(
                "POST", url, is_secret=bool(key), writes=True, timeout=allowed, headers=headers, json=body
            )
        except ServiceError as error:
            if isinstance(error, OutcomeUnknown):
                on_loss()
            if error.reason == Reason.FORBIDDEN_ADDRESS:
                raise NeedsUser(str(error), Reason.MODEL_SETUP) from None
            # One that began late in the job says nothing about the model's speed.
            if items and time.monotonic() - started >= 0.9 * max(allowed, self._full_time / 2):
                raise self._too_slow() from None
            if isinstance(error, TryLater | OutcomeUnknown):
                self._deadline.check()
                raise TryLater(self._by_name(error), error.reason) from None
            raise
        if items and reply.is_success:
            self._capacity.answered(items, share_of_time=(time.monotonic() - started) / self._full_time)
        return reply

    def _by_name(self, error: ServiceError) -> str:
        """Without the host, which for the shared model is the operator's business."""
        if str(error).startswith(self._host):
            return self.name + str(error).removeprefix(self._host)
        return str(error).replace(f"called {self._host}", f"for {self.name.lower()}")

    def _too_slow(self) -> ServiceError:
        if self._capacity.is_slowest:
            return NeedsUser(
                f"{self.name} does not answer in time, even about one post. {self.advice}", Reason.MODEL_DOWN
            )
        self._capacity.change_pace(1 / 4)
        return TryLater(f"{self.name} took too long, so it will be asked for less at a time.", Reason.OUT_OF_TIME)

    def _overflow(self, sent: int, *, stated: int) -> ServiceError:
        self._capacity.overflowed(sent, stated=stated)
        return self._too_long()

    def _too_long(self) -> Refused:
        return Refused(f"{self.name} has too small a context for that.", Reason.TOO_LONG)


def _size(*texts: str) -> int:
    return len("".join(texts).encode(errors="replace"))
