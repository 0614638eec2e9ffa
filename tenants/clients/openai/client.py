"""Asking for a completion, and learning from it how much the model can take."""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from tenants.clients.capacity import MIN_CONTEXT, Capacity
from tenants.clients.deadline import Deadline
from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater
from tenants.clients.guarded import GuardedClient, Reply, parse_address
from tenants.clients.meter import Meter, Usage
from tenants.clients.model import Attachment, Task
from tenants.clients.openai import failures, wire
from tenants.clients.openai.failures import Server

T = TypeVar("T")

SERVICE = "model"
_CAP_NAMES = ("max_tokens", "max_completion_tokens")
_CHECK_TOKENS = 200
_OLLAMA_CONTEXT = 4096
# For the answer's shape in words, and the server's chat template.
_PROMPT_OVERHEAD = 200


class _Ready(BaseModel):
    ready: bool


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
        self._meter = meter
        self._capacity = capacity
        self._full_time = 0.0  # what this job's first batch was allowed

    def check(self) -> None:
        """Ask for a tiny completion. The list of models would not do: some servers show it to any key."""
        self._complete(f"Say that you are ready. {wire.shape_in_words(_Ready)}", "{}", _Ready, cap=_CHECK_TOKENS)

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
            raise Refused(f"{self.name} had its answer cut short.")
        if choice.message.refusal or choice.finish_reason == "content_filter" or not choice.message.content:
            raise Refused(f"{self.name} declined to answer.")
        if (parsed := wire.parse_answer(choice.message.content, answer)) is None:
            raise Refused(f"{self.name} did not answer in the form asked for.")
        return parsed

    def draw(self, description: str) -> Attachment:
        raise Refused(f"{self.name} cannot make pictures here: it writes only text. You can send one of your own.")

    def _complete(self, system: str, text: str, answer: type, *, items: int = 0, cap: int = 0) -> wire.Choice:
        capacity, sent = self._capacity, len(f"{system}{text}".encode(errors="replace"))
        cap = cap or capacity.answer_cap(items)
        completion = self._request(self._body(system, text, answer, items), cap=cap, items=items, sent=sent)
        if not completion.choices:
            raise TryLater(f"{self.name} sent something that is not a chat completion. Is its address right?")
        choice, usage = completion.choices[0], completion.usage or wire.Tokens()
        read, written = usage.prompt_tokens or 0, usage.completion_tokens or 0
        if choice.finish_reason == "error":
            raise TryLater(f"{self.name} failed while answering.")
        if failures.was_cut(system + text, read):
            raise self._overflow(sent, stated=read)
        if completion.system_fingerprint == "fp_ollama":
            # A slight cut is hard to see, so stay within its default context.
            capacity.limit_context(_OLLAMA_CONTEXT)
        capacity.takes_bounds = completion.timings is not None
        capacity.reasons |= completion.shows_reasoning
        if choice.finish_reason == "length":
            capacity.reasons |= not choice.message.content
            if capacity.answer_cap(items) > cap:
                return self._complete(system, text, answer, items=items)
            ran_out_of_context = written < cap and read + written >= 2 * MIN_CONTEXT
            if ran_out_of_context and capacity.limit_context(read + written):
                raise self._too_long()
        return choice

    def _body(self, system: str, text: str, answer: type, items: int) -> dict[str, Any]:
        shape = wire.strict_schema(answer, with_counts=self._capacity.takes_bounds)
        if items and self._capacity.takes_bounds:
            wire.bound_to_batch(shape, items)
        schema = {"name": "answer", "strict": True, "schema": shape}
        body = {
            "model": self._server.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": text}],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        return body | ({"provider": {"require_parameters": True}} if self._host == "openrouter.ai" else {})

    def _request(
        self, body: dict[str, Any], *, cap: int, items: int, sent: int, may_swap: bool = True
    ) -> wire.Completion:
        cap_name = self._capacity.cap_name or _CAP_NAMES[self._host == "api.openai.com"]
        started = time.monotonic()

        def meter_loss() -> None:
            seconds, model = time.monotonic() - started, self._server.model[:100]
            self._meter.add(Usage.of_lost_answer(SERVICE, model, sent=sent, seconds=seconds, cap=cap))

        reply = self._post({**body, cap_name: cap}, items=items, on_loss=meter_loss)
        completion = wire.Completion.read(reply.json())
        if reply.is_success and not (completion.usage or completion.choices or completion.failure):
            meter_loss()
        if usage := completion.usage:
            tokens: dict[str, Any] = {"tokens_in": usage.prompt_tokens or 0, "tokens_out": usage.completion_tokens or 0}
            self._meter.add(Usage(SERVICE, self._server.model[:100], dollars=usage.cost, **tokens))
        if reply.is_success and not completion.failure:
            return completion

        error = completion.failure or wire.Error(message=completion.message)
        # A failure during generation arrives inside a 200, with its status as its code.
        status = reply.status if not reply.is_success else error.code if isinstance(error.code, int) else 502
        if failures.is_too_long(status, error):
            raise self._overflow(sent, stated=failures.stated_context(error, sent))
        if may_swap and failures.refuses_parameter(status, error, cap_name):
            self._capacity.cap_name = next(name for name in _CAP_NAMES if name != cap_name)
            return self._request(body, cap=cap, items=items, sent=sent, may_swap=False)
        raise failures.failure(self._server, status, error, reply.retry_at)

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
